import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createMessage } from "@/lib/protocol/messages";
import { scratchFolder } from "@/lib/testing/machine";
import { hasSandbox, toolRig, writeFiles } from "@/lib/testing/tool-rig";
import { Workspace } from "./files/workspace";
import { parseSkill } from "./project/skill-file";
import { Sandbox } from "./sandbox/sandbox";

const promptOf = async (rig) => (await rig.environment.describe()).system_prompt;
const skill = (name, description = `Does ${name}.`) =>
  `---\nname: ${name}\ndescription: ${description}\n---\nBody of ${name}.`;

test("instructions come from the data folder, then from the repository's top down to the workspace", async () => {
  const top = writeFiles(scratchFolder(), {
    "AGENTS.md": "Top rule. See @docs/style.md, but not `@docs/other.md`.",
    "CLAUDE.md": "Unread",
    "docs/style.md": "Imported rule. @../AGENTS.md",
    "docs/other.md": "Unread",
    "apps/AGENTS.md": " \n",
    "apps/CLAUDE.md": "Middle rule.",
    "beside/AGENTS.md": "Unread",
  });
  execFileSync("git", ["init", "-q", top]);
  const files = {
    "AGENTS.md": "Unread",
    "AGENTS.override.md": "Nearest rule.",
    "deep/data/AGENTS.md": "Own rule.",
    "sub/AGENTS.md": "Unread",
  };
  const prompt = await promptOf(await toolRig(files, { root: join(top, "apps/web") }));
  expect(prompt.match(/\w+ rule|Unread/g)).toEqual([
    "Own rule",
    "Top rule",
    "Imported rule",
    "Middle rule",
    "Nearest rule",
  ]);
});

test("no link or import brings a file from outside into the prompt", async () => {
  const outside = writeFiles(scratchFolder(), {
    "secret.md": "hush",
    "away/SKILL.md": skill("away", "hush"),
  });
  const rig = await toolRig({
    "CLAUDE.md": `Rule. @../${outside.split("/").at(-1)}/secret.md`,
    ".claude/skills/.keep": "",
  });
  symlinkSync(join(outside, "secret.md"), join(rig.root, "AGENTS.md"));
  symlinkSync(join(outside, "away"), join(rig.root, ".claude/skills/away"));
  expect((await promptOf(rig)).match(/Rule|hush/g)).toEqual(["Rule"]);
});

test("the system prompt has only the skills' names and descriptions, and the workspace's go first", async () => {
  const rig = await toolRig({
    ".agents/skills/tidy/SKILL.md": Buffer.from(`\ufeff${skill("tidy").replaceAll("\n", "\r\n")}`),
    ".claude/skills/ship/SKILL.md": skill("ship"),
    ".claude/skills/bad/SKILL.md": "No frontmatter",
    "deep/data/skills/ship/SKILL.md": skill("ship", "Shadowed."),
    "deep/data/skills/own/SKILL.md": skill("own"),
    "deep/data/skills/own/references/more.md": "More.",
  });
  expect((await promptOf(rig)).split("first:\n")[1]).toBe(
    "- tidy: Does tidy.\n- ship: Does ship.\n- own: Does own.",
  );
  const use = async (name, file) => (await rig.run("use_skill", { name, file })).output;
  expect(await use("tidy")).toMatch(/^Body of tidy\.\n\n\[Its files are in .*\.agents\/skills\/tidy\./);
  expect(await use("own", "references/more.md")).toBe("More.");
  expect(await use("own", "../../secret")).toContain("outside");
  expect(await use("bad")).toContain("frontmatter");
  expect(await use("tidi")).toContain("Did you mean tidy?");
});

test.each([
  [skill("a", "Use when: it fits"), { description: "Use when: it fits" }],
  [skill("a", ">\n  Folded\n  lines\nmetadata:\n  version: 1"), { description: "Folded lines" }],
  [skill("a", "Reviews.\nargument-hint: [number] [priority]"), { description: "Reviews." }],
  [skill("a", '"Ship it" means: deploy\n and tag'), { description: '"Ship it" means: deploy and tag' }],
  [skill("a", "x".repeat(2000)), { description: expect.stringMatching(/^x{1023}…$/) }],
  [skill("b"), { name: "b" }],
  [skill("A--a"), { name: "A--a" }],
  [skill("Two words"), { name: "a" }],
  [skill("a", ""), { problem: expect.stringContaining("no description") }],
  [skill("[a"), { name: "a" }],
  ["---\n---\nBody", { problem: expect.stringContaining("no description") }],
])("SKILL.md %#", (text, expected) => {
  expect(parseSkill(text, "a")).toMatchObject(expected);
});

test("a skill with disable-model-invocation is left to the user", async () => {
  const rig = await toolRig({
    ".claude/skills/deploy/SKILL.md": skill("deploy", "Ships.\ndisable-model-invocation: true"),
    ".claude/skills/deploy/steps.md": "Steps.",
  });
  expect(await promptOf(rig)).not.toContain("Ships.");
  expect((await rig.run("use_skill", { name: "deploy" })).output).toContain("Only the user");
  expect((await rig.run("use_skill", { name: "deploy", file: "steps.md" })).output).toBe("Steps.");
  const [prompt] = await rig.environment.annotate([
    createMessage({ type: "text", role: "user", text: "/deploy" }),
  ]);
  expect(prompt.payload.skill.text).toContain("Body of deploy.");
});

test.runIf(await hasSandbox())(
  "a workspace that holds the data folder shows commands its skills, and no more",
  async () => {
    const root = writeFiles(scratchFolder(), { "data/secret": "hush", "data/skills/a/run.sh": "echo ran" });
    const sandbox = await Sandbox.detect({
      enabled: true,
      scratches: scratchFolder(),
      homes: scratchFolder(),
      readable: [],
      skills: join(root, "data/skills"),
    });
    const cmd = "sh data/skills/a/run.sh; ls data; touch data/skills/a/new || echo refused";
    const launch = await sandbox.prepare(
      { cmd, folder: root, network: false, chatId: "chat" },
      await Workspace.open(root, [join(root, "data")]),
    );
    const [program, ...args] = launch.argv;
    const output = execFileSync(program, args, { env: launch.env, stdio: "pipe" }).toString();
    await launch.afterExit();
    expect(output).toBe("ran\nskills\nrefused\n");
  },
);
