import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { errorCode } from "@/lib/common/text";
import { invalid } from "@/lib/protocol/errors";
import { decode } from "@/lib/tools/text/encoding";
import { checkEventIds, checkOrder } from "@/lib/trace/order-checker";
import { readCapture } from "./capture";
import { typedPath } from "./typed-path";

export async function check(file: string | undefined, { running }: { running: boolean }): Promise<void> {
  if (!file) throw invalid("Name the file to check: weft check <file>, or - for standard input.");
  const bytes = await (file === "-" ? buffer(process.stdin) : readFile(typedPath(file))).catch(
    (error: unknown) => {
      throw invalid(`${file} can't be read (${errorCode(error)}).`);
    },
  );
  const text = decode(bytes)?.text;
  if (text === undefined) throw invalid(`${file} is a binary file, not a Trace or a stream.`);

  const { messages, eventIds, unfinished } = readCapture(text);
  const violations = checkOrder(messages, { running: running || unfinished });
  const problems = [
    ...violations.map(
      ({ guarantee, index, problem }) =>
        `${guarantee} at message ${Math.min(index + 1, messages.length)}: ${problem}`,
    ),
    ...checkEventIds(eventIds).map(({ guarantee, problem }) => `${guarantee}: ${problem}`),
  ];
  console.log(problems.length > 0 ? problems.join("\n") : `${messages.length} messages, in order.`);
  if (problems.length > 0) process.exitCode = 1;
}
