import { STARTERS } from "@/lib/common/demo-prompts";
import { quote, type Script, succeeded } from "./script";
import { TOUR } from "./tour";

const LIST_FILES = "List the files in the workspace.";
const ASK_HELPER = "Find out what system this is. Have a subagent of your own run the command.";
const RUN_UNAME = "Run uname and report what it prints.";
const HAIKU = "One thread at a time\nthe shuttle crosses the warp\nnothing is let fall\n";

const EXPLANATION = `A reload races two sources: the **history** in the database, and the **live stream**. Words fall into the gap between them.

| Order | What goes wrong |
| --- | --- |
| History, then stream | Whatever is sent in between is lost |
| Stream, then history | Whatever is in both shows twice |
| Stream, history, drop by id | Nothing |

Weft stores each delta before anyone sees it, and numbers it. The page connects first and then keeps only what history doesn't cover:

\`\`\`ts
const history = await fetchHistory();
const fresh = buffered.filter((event) => event.id > history.cursor);
\`\`\`

With a cursor $$c$$, the page shows $$H_{\\le c} \\cup S_{> c}$$, and that is the same for every $$c$$. Try it: reload while a reply is streaming.`;

export const SCRIPTS = new Map<string, Script>([
  [STARTERS.tour.prompt, TOUR],
  [
    STARTERS.thinking.prompt,
    [
      () => [
        {
          think:
            "A page has two sources, history and the stream. The trouble is the moment between reading one and joining the other. A small table of the orders will show it best.",
        },
        { say: EXPLANATION },
      ],
    ],
  ],
  [
    STARTERS.parallel.prompt,
    [
      () => [
        { say: "I'll start both. Approve them, and the quick one finishes while the slow one counts." },
        {
          call: "exec_command",
          with: {
            cmd: 'for n in 6 5 4 3 2 1; do\n  echo "$n"\n  sleep 1\ndone\necho "lift-off"',
            description: "Count down slowly",
          },
        },
        { call: "exec_command", with: { cmd: "uname -sm", description: "Name the system" } },
      ],
      ([slow, quick]) => [
        {
          say: `The results reach me in the order of the calls, whichever finished first. The countdown:${quote(slow)}The system check:${quote(quick)}`.trim(),
        },
      ],
    ],
  ],
  [
    STARTERS.approval.prompt,
    [
      () => [
        { think: "Writing a file changes the workspace, so this call needs an approval." },
        { call: "write_file", with: { file_path: "haiku.txt", content: HAIKU } },
      ],
      ([write]) =>
        succeeded(write)
          ? [
              { say: "Written. Reading needs no approval." },
              { call: "read_file", with: { file_path: "haiku.txt" } },
            ]
          : [{ say: `The file wasn't written. I was told:${quote(write)}`.trim() }],
      ([read]) => [{ say: `This is what the file holds:${quote(read)}`.trim() }],
    ],
  ],
  [
    STARTERS.subagents.prompt,
    [
      () => [
        { say: "I'll send two subagents. Open their cards to watch them work." },
        { call: "run_subagent", with: { description: "Identify the system", prompt: ASK_HELPER } },
        { call: "run_subagent", with: { description: "List the files", prompt: LIST_FILES } },
      ],
      ([system, files]) => [{ say: `Both have reported.\n\n${system?.output}\n\n${files?.output}` }],
    ],
  ],
  [
    ASK_HELPER,
    [
      () => [
        { think: "I was asked to delegate this." },
        { call: "run_subagent", with: { description: "Run uname", prompt: RUN_UNAME } },
      ],
      ([helper]) => [{ say: helper?.output ?? "" }],
    ],
  ],
  [
    RUN_UNAME,
    [
      () => [{ call: "exec_command", with: { cmd: "uname -sm", description: "Name the system" } }],
      ([run]) => [
        { say: `${succeeded(run) ? "The system is:" : "The command didn't run:"}${quote(run)}`.trim() },
      ],
    ],
  ],
  [
    LIST_FILES,
    [
      () => [{ call: "search_files", with: { glob: "**/*" } }],
      ([files]) => [
        {
          say:
            files?.code === "no_matches"
              ? "The workspace has no files yet."
              : `The workspace holds:${quote(files)}`.trim(),
        },
      ],
    ],
  ],
]);

export const NO_SCRIPT = `I'm Weft's scripted demo, not a real model, so I can't answer that. Connect a model in [Settings](/settings), or send one of the prompts that I have a script for:\n\n${Object.values(
  STARTERS,
)
  .map(({ prompt }) => `- ${prompt}`)
  .join("\n")}`;
