import com.google.protobuf.InvalidProtocolBufferException;
import com.google.rpc.ErrorInfo;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.StatusProto;
import java.util.Map;

/** A failed call. Branch on {@link #reason}, never on the message. */
final class ArtifactException extends RuntimeException {
  /** The server's reason. If it gave none, gRPC's status code, such as UNAVAILABLE. */
  final String reason;

  /** With a reason from the server: "hint", "run_id", and whatever the reason adds. */
  final Map<String, String> metadata;

  private ArtifactException(String reason, Map<String, String> metadata, StatusRuntimeException cause) {
    super(reason + ": " + cause.getStatus().getDescription(), cause);
    this.reason = reason;
    this.metadata = metadata;
  }

  static ArtifactException from(StatusRuntimeException error) {
    for (var detail : StatusProto.fromThrowable(error).getDetailsList()) {
      try {
        var info = detail.unpack(ErrorInfo.class);
        return new ArtifactException(info.getReason(), info.getMetadataMap(), error);
      } catch (InvalidProtocolBufferException anotherKindOfDetail) {
        continue;
      }
    }
    return new ArtifactException(error.getStatus().getCode().name(), Map.of(), error);
  }
}
