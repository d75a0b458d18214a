import { type FileHandle, mkdir, open, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { LIMITS } from "@/lib/protocol/limits";
import { KEPT_OUTPUT } from "@/lib/protocol/payloads";
import { TMP } from "../sandbox/scratch";
import type { Step } from "./step";

/** An output that is too long for the model loses its middle, so all of it goes into a file in the chat's `/tmp`. */
export const keepOutput: Step = async function* (_call, { sandbox, chat }, next) {
  const { tmp } = sandbox.scratchOf(chat.id);
  const name = `output-${Date.now()}-${crypto.randomUUID().slice(0, 8)}.txt`;
  const output = next();
  let file: FileHandle | undefined;
  let [unwritten, bytes, isWhole] = ["", 0, true];
  async function write(): Promise<void> {
    const data = Buffer.from(unwritten);
    const kept = data.subarray(0, LIMITS.keptOutputBytes - bytes);
    unwritten = "";
    try {
      file ??= await createIn(tmp, name);
      await file.appendFile(kept);
      bytes += kept.length;
      isWhole = kept.length === data.length;
    } catch {
      isWhole = false;
    }
  }
  try {
    let piece = await output.next();
    for (; !piece.done; piece = await output.next()) {
      yield piece.value;
      if (isWhole) unwritten += piece.value;
      if (unwritten.length > LIMITS.toolOutputChars) await write();
    }
    if (isWhole && (file || unwritten.length + (piece.value.note?.length ?? 0) >= LIMITS.toolOutputChars))
      await write();
    if (bytes === 0) return piece.value;
    const where = `${isWhole ? "The whole output is" : `The first ${Math.round(bytes / 2 ** 20)} MB of the output are`} in ${join(sandbox.active ? TMP : tmp, name)}`;
    const note = [`[${where}. Search it with a command, or read it in parts.]`, piece.value.note]
      .filter(Boolean)
      .join("\n");
    return { ...piece.value, note, kept_output: { name, bytes } };
  } finally {
    await output.return({ status: "aborted" });
    await file?.close();
  }
};

/** Commands can write in that folder, so nothing that is there already is opened. The oldest outputs make room. */
async function createIn(tmp: string, name: string): Promise<FileHandle> {
  await mkdir(tmp, { recursive: true, mode: 0o700 });
  const earlier = (await readdir(tmp)).filter((other) => KEPT_OUTPUT.test(other)).sort();
  for (const old of earlier.slice(0, 1 - LIMITS.keptOutputs)) await rm(join(tmp, old)).catch(() => {});
  return open(join(tmp, name), "wx");
}
