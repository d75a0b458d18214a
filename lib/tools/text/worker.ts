import { parentPort } from "node:worker_threads";
import { describeError } from "@/lib/common/text";
import { codeOf } from "@/lib/engine/coded-error";
import { TEXT_ROUTINES } from "./routines";

parentPort?.on(
  "message",
  ({ name, bytes, input }: { name: keyof typeof TEXT_ROUTINES; bytes?: Uint8Array; input: never }) => {
    try {
      const result = TEXT_ROUTINES[name](
        bytes && Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length),
        input,
      );
      parentPort?.postMessage({ result });
    } catch (error) {
      parentPort?.postMessage({ code: codeOf(error, "tool_failed"), message: describeError(error) });
    }
  },
);
