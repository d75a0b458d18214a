import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { APIS } from "@/lib/protocol/choices";
import { complaintsAbout } from "@/lib/testing/strict-provider";
import { bodyOf, endpointOf, replay } from "@/lib/testing/wire";
import { sortError } from "./faults";

// Recordings of real providers belong to other projects, so they are read from where they lie.
const folder = process.env.WEFT_RECORDINGS;
const read = (name) => readFileSync(join(folder, name), "utf8");
const listed = (name) => (folder ? JSON.parse(read(name)) : []);

if (!folder)
  console.warn("Skipped the recordings of real providers, because WEFT_RECORDINGS names no folder.");

describe.runIf(folder)("recordings in WEFT_RECORDINGS", () => {
  test.each(listed("index.json"))("$file", async ({ file, format, expected }) => {
    const [, inline = "", text = expected.text] =
      /^\s*<think>([\s\S]*?)(?:<\/think>\s*([\s\S]*))?$/.exec(expected.text)?.map((part) => part ?? "") ?? [];
    const everyByte = Array.from({ length: Buffer.byteLength(read(file)) }, (_, index) => index);
    for (const cuts of [
      [],
      everyByte,
      ...fc.sample(fc.array(fc.nat(), { minLength: 5, maxLength: 60 }), { numRuns: 5, seed: 1 }),
    ]) {
      const result = await replay(format, read(file), cuts);
      expect(result.text).toBe(text + (expected.refusal ?? ""));
      expect(result.thinking).toBe(expected.thinking + inline);
      expect(result.calls).toEqual(
        expected.tool_calls.map((call) => ({ name: call.name, arguments: call.arguments })),
      );
      expect(result.end.status !== "completed").toBe(expected.error);
      if (/length|max_tokens/.test(expected.finish) && !expected.error)
        expect(result.end.finish_reason).toBe("length");
      for (const api of APIS)
        expect(
          complaintsAbout(api, bodyOf(api, result.next, { provider: api === format ? "p" : "other" })),
        ).toEqual([]);
    }
  });

  test.each(listed("http-errors.json"))("$provider: $what", ({ what, status, body }) => {
    const kind = what === "context overflow" ? "overflow" : status === 429 ? "timeout" : "permanent";
    expect(sortError({ status, body }, endpointOf("openai-chat")).kind).toBe(kind);
  });
});
