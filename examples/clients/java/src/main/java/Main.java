import com.artifactd.v1.*;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.StatusRuntimeException;
import java.util.concurrent.TimeUnit;

/** Usage: mvn -q compile exec:java -Dexec.args="SERVER INCIDENT_SLUG EXPORT_DIR" */
public final class Main {
  public static void main(String[] args) throws Exception {
    var channel = Grpc.newChannelBuilder(args[0], InsecureChannelCredentials.create())
        .defaultServiceConfig(ServiceConfig.load())
        .maxInboundMessageSize(128 << 20)
        .build();
    try {
      run(ArtifactServiceGrpc.newBlockingStub(channel).withDeadlineAfter(30, TimeUnit.SECONDS), args[1], args[2]);
    } catch (StatusRuntimeException error) {
      throw ArtifactException.from(error);
    } finally {
      channel.shutdownNow().awaitTermination(5, TimeUnit.SECONDS);
    }
  }

  static void run(ArtifactServiceGrpc.ArtifactServiceBlockingStub client, String slug, String folder) {
    var artifact = client
        .readArtifact(ReadArtifactRequest.newBuilder().setPack(Pack.PACK_INCIDENT).setSlug(slug).build())
        .getArtifact();
    System.out.println(switch (artifact.getPackCase()) {
      case INCIDENT_PACK -> "incident: " + artifact.getIncidentPack().getTitle();
      case REPO_PACK -> "repo: " + artifact.getRepoPack().getBrief().getRepoThesis();
      case CHANGE_PACK -> "change: " + artifact.getChangePack().getBrief().getChangeSummary();
      case PACK_NOT_SET -> "a kind of pack that is newer than these stubs";
    });

    var stored = ArtifactRef.newBuilder().setPack(Pack.PACK_INCIDENT).setSlug(slug);
    var outline = client.inspectArtifact(InspectArtifactRequest.newBuilder().setStored(stored).build());
    if (outline.hasError()) {
      throw new IllegalStateException(outline.getError().getMessage());
    }
    System.out.println("findings: " + outline.getSections().getTotalsOrThrow("items"));

    var export = ExportToPathRequest.newBuilder()
        .setPack(Pack.PACK_INCIDENT)
        .setSlug(slug)
        .setTargetPath(folder + "/java.md")
        .addAllowedRoots(folder)
        .build();
    try {
      System.out.println("exported: " + client.exportToPath(export).getBytesWritten() + " bytes");
    } catch (StatusRuntimeException error) {
      var failure = ArtifactException.from(error);
      if (!failure.reason.equals("TARGET_EXISTS")) {
        throw failure;
      }
      System.out.println(failure.reason + ": same_content=" + failure.metadata.get("same_content"));
    }
  }
}
