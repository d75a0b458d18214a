import { parentPort, workerData } from "node:worker_threads";
import { describeError } from "@/lib/common/text";
import { codeOf } from "@/lib/engine/coded-error";
import { TEXT_JOBS } from "./jobs";

const { name, bytes, input }: { name: keyof typeof TEXT_JOBS; bytes?: Uint8Array; input: never } = workerData;

try {
  const result = TEXT_JOBS[name](bytes && Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), input);
  parentPort?.postMessage({ result });
} catch (error) {
  parentPort?.postMessage({ code: codeOf(error, "tool_failed"), message: describeError(error) });
}
