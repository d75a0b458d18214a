import { once } from "node:events";
import { fstatSync } from "node:fs";
import { unlessAborted } from "@/lib/common/abort";
import { formatCount } from "@/lib/common/text";
import { invalid } from "@/lib/protocol/errors";
import { LIMITS } from "@/lib/protocol/limits";
import { decode } from "@/lib/tools/text/encoding";
import { tell } from "./terminal";

const SOCKET_WAIT_MS = 1500;

/** The typed words, and after them what was piped in. */
export async function readPrompt(typed: string): Promise<string> {
  const piped = process.stdin.isTTY || (typed && (await isSilentSocket())) ? "" : await readPiped();
  const prompt = [typed, piped].filter((part) => part.trim()).join("\n\n");
  if (!prompt) throw invalid('Give a prompt: weft run "what to do", or pipe one in.');
  return prompt;
}

/** A shell's pipe is waited for, however slow. A program that starts this one often leaves a socket open, and never writes. */
async function isSilentSocket(): Promise<boolean> {
  if (!fstatSync(0).isSocket()) return false;
  if (await unlessAborted(once(process.stdin, "readable"), AbortSignal.timeout(SOCKET_WAIT_MS))) return false;
  tell("Nothing came on standard input, so it is ignored.");
  return true;
}

async function readPiped(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    size += chunk.length;
    if (size > 4 * LIMITS.promptChars)
      throw invalid(
        `The piped input is over the limit of ${formatCount(LIMITS.promptChars)} characters. Put it into a file, and name that.`,
      );
    chunks.push(chunk);
  }
  const text = decode(Buffer.concat(chunks))?.text;
  if (text === undefined)
    throw invalid("The piped input is binary, not text. Put it into a file, and name that.");
  return text;
}
