import { chmodSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { homeWith } from "@/lib/testing/home";
import { hasSandbox, shell, writeFiles } from "@/lib/testing/tool-rig";

const settings = vi.hoisted(() => ({ folder: undefined }));

// Other tests' sandboxes show the real /etc, so a folder of this test's stands in for it.
vi.mock("./system", async (original) => {
  const real = await original();
  const { readOnly } = await import("./mounts");
  const systemMounts = () =>
    settings.folder
      ? [...real.systemMounts(settings.folder), readOnly(settings.folder)]
      : real.systemMounts();
  return { ...real, systemMounts };
});

test.runIf(await hasSandbox())("a private file of the system's may go or come while Weft runs", async () => {
  const folder = homeWith({ old: "hush" });
  chmodSync(join(folder, "old"), 0o600);
  settings.folder = folder;
  const exec = await shell(true);
  rmSync(join(folder, "old"));
  chmodSync(join(writeFiles(folder, { new: "hush", open: "plain" }), "new"), 0o600);
  expect(await exec(`cat ${folder}/new 2>/dev/null; cat ${folder}/open`)).toEqual({
    status: "completed",
    output: "plain",
  });
});
