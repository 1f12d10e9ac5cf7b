// Usage: npm start -- SERVER INCIDENT_SLUG EXPORT_DIR
import { ErrorInfoSchema } from "@artifactd/stubs/error_info_pb";
import { Pack } from "@artifactd/stubs/v1/common_pb";
import { ArtifactService } from "@artifactd/stubs/v1/service_pb";
import { ConnectError, createClient } from "@connectrpc/connect";
import { createGrpcTransport } from "@connectrpc/connect-node";

const [server, slug, folder] = process.argv.slice(2);
const transport = createGrpcTransport({ baseUrl: `http://${server}`, defaultTimeoutMs: 10_000 });
const client = createClient(ArtifactService, transport);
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
  const [info] = ConnectError.from(error).findDetails(ErrorInfoSchema);
  if (info?.reason !== "TARGET_EXISTS") throw error;
  console.log(`${info.reason}: same_content=${info.metadata["same_content"]}`);
}
