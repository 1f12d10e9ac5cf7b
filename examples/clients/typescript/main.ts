// Usage: npm start -- SERVER INCIDENT_SLUG EXPORT_DIR
import { Pack } from "@artifactd/stubs/v1/common_pb";
import { ArtifactService } from "@artifactd/stubs/v1/service_pb";
import { ConnectError, createClient } from "@connectrpc/connect";
import { createGrpcTransport } from "@connectrpc/connect-node";
import { ArtifactError } from "./errors.js";
import { retry } from "./retry.js";

async function run(server: string, slug: string, folder: string) {
  const options = { baseUrl: `http://${server}`, defaultTimeoutMs: 10_000, interceptors: [retry] };
  const client = createClient(ArtifactService, createGrpcTransport(options));
  const ref = { pack: Pack.INCIDENT, slug };

  const { artifact } = await client.readArtifact(ref);
  switch (artifact?.pack.case) {
    case "incidentPack":
      console.log("incident:", artifact.pack.value.title);
      break;
    case "repoPack":
      console.log("repo:", artifact.pack.value.brief?.repoThesis);
      break;
    case "changePack":
      console.log("change:", artifact.pack.value.brief?.changeSummary);
      break;
  }

  const outline = await client.inspectArtifact({ source: { case: "stored", value: ref } });
  if (outline.error) throw new Error(outline.error.message);
  console.log(`findings: ${outline.sections?.totals["items"]}`);

  try {
    const targetPath = `${folder}/typescript.md`;
    const { bytesWritten } = await client.exportToPath({ ...ref, targetPath, allowedRoots: [folder] });
    console.log(`exported: ${bytesWritten} bytes`);
  } catch (error) {
    const failure = new ArtifactError(error);
    if (failure.reason !== "TARGET_EXISTS") throw failure;
    console.log(`${failure.reason}: same_content=${failure.metadata["same_content"]}`);
  }
}

const [server, slug, folder] = process.argv.slice(2);
try {
  await run(server, slug, folder);
} catch (error) {
  throw error instanceof ConnectError ? new ArtifactError(error) : error;
}
