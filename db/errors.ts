import { errorCode } from "@/lib/common/text";

/** Lost connections, shutdowns, a full disk, I/O errors, deadlocks and read-only standbys. */
const PASSING =
  /^(CONNECT|QUEUE_TIMEOUT|E(CONN|PIPE|TIMEDOUT|NOTFOUND|AI_AGAIN|HOSTUNREACH|NETUNREACH|NOSPC)|08|40|53|57|58|25006|25P03)/;

/** Whether the same statement may well succeed later. */
export function isUnavailable(error: unknown): boolean {
  return PASSING.test(errorCode(error) ?? "");
}
