import { ErrorInfoSchema } from "@artifactd/stubs/error_info_pb";
import { Code, ConnectError } from "@connectrpc/connect";

/** A failed call. Branch on `reason`, never on the message. */
export class ArtifactError extends Error {
  /** The server's reason. If it gave none, Connect's name for the status code, such as Unavailable. */
  readonly reason: string;
  /** With a reason from the server: "hint", "run_id", and whatever the reason adds. */
  readonly metadata: Record<string, string>;

  constructor(thrown: unknown) {
    const cause = ConnectError.from(thrown);
    const [info] = cause.findDetails(ErrorInfoSchema);
    const reason = info?.reason ?? Code[cause.code];
    super(`${reason}: ${cause.rawMessage}`, { cause });
    this.reason = reason;
    this.metadata = info?.metadata ?? {};
  }
}
