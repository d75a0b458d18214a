import { expect, test } from "vitest";
import { CommandSlots } from "./command-slots";

test("a full instance refuses a further chat's command by naming the limit, and takes it once one has ended", async () => {
  const slots = new CommandSlots(1);
  const start = () => slots.acquire({}, new AbortController().signal);
  const [release] = await Promise.all(Array.from({ length: 64 }, start));
  await expect(start()).rejects.toMatchObject({
    code: "too_many_commands",
    message: expect.stringContaining("64"),
  });
  const waiting = start();
  release();
  await expect(waiting).resolves.toBeTypeOf("function");
});
