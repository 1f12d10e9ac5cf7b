import { setTimeout as sleep } from "node:timers/promises";
import { MethodOptions_IdempotencyLevel } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError, type Interceptor } from "@connectrpc/connect";

// The policy in proto/artifactd/v1/service_config.json, which Connect cannot read.
const BACKOFF_MS = [100, 300, 900];
const RETRYABLE = [Code.Unavailable, Code.Canceled];

/** Retries the read-only unary RPCs, within the call's deadline. A watch must connect again by itself. */
export const retry: Interceptor = (next) => async (request) => {
  const isReadOnly = request.method.idempotency === MethodOptions_IdempotencyLevel.NO_SIDE_EFFECTS;
  for (const backoff of isReadOnly && !request.stream ? BACKOFF_MS : []) {
    try {
      return await next(request);
    } catch (error) {
      if (request.signal.aborted || !RETRYABLE.includes(ConnectError.from(error).code)) throw error;
    }
    await sleep(backoff * (0.8 + 0.4 * Math.random()), undefined, { signal: request.signal });
  }
  return next(request);
};
