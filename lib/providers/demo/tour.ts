import { type Move, quote, type Script, succeeded } from "./script";

const STEPS = ["Ask for a colour", "Draw the chart", "Watch the file in a job"];
const COLOURS = { Teal: "#0f766e", Indigo: "#4f46e5", Amber: "#b45309" };
const WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const WATCH =
  'for n in $(seq 300); do\n  test -e chart.svg && echo "$(date +%T) chart.svg is there" || echo "$(date +%T) chart.svg is gone"\n  sleep 2\ndone';

function checklist(done: number): Move {
  const todos = STEPS.map((text, index) => ({
    text,
    status: index < done ? "done" : index === done ? "in_progress" : "pending",
  }));
  return { call: "update_todos", with: { todos } };
}

function chartIn(answer = ""): string {
  const [, colour = COLOURS.Teal] =
    Object.entries(COLOURS).find(([name]) => answer.toLowerCase().includes(name.toLowerCase())) ?? [];
  const bars = WEEKDAYS.map((day, index) => {
    const [x, height] = [20 + index * 56, day.length * 14];
    return `<path d="M${x},150v-${height}h44v${height}z"/><text x="${x + 22}" y="170">${day.slice(0, 3)}: ${day.length}</text>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" width="420" height="184" font-family="sans-serif" font-size="13" text-anchor="middle">\n<path d="M0,0h420v184H0z" fill="white"/><g fill="${colour}">\n${bars.join("\n")}\n</g></svg>\n`;
}

/** A checklist, a question, a chart and a job, and then something to undo. */
export const TOUR: Script = [
  () => [
    checklist(0),
    {
      call: "ask_user",
      with: { question: "Which colour should the chart have?", options: Object.keys(COLOURS) },
    },
  ],
  ([, answer]) => [
    checklist(1),
    { call: "write_file", with: { file_path: "chart.svg", content: chartIn(answer?.output) } },
  ],
  ([, write]) =>
    succeeded(write)
      ? [
          checklist(2),
          {
            call: "exec_command",
            with: { cmd: WATCH, description: "Watch the chart's file", background: true, access: "read" },
          },
        ]
      : [{ say: `The chart wasn't written. I was told:${quote(write)}`.trim() }],
  ([, job]) => [
    ...(succeeded(job) ? [] : [{ say: `The job didn't start:${quote(job)}`.trim() }]),
    checklist(3),
  ],
  () => [
    {
      say: "These are the letters in each weekday's name, in [chart.svg](chart.svg):\n\n![Letters in each weekday's name](chart.svg)\n\nOpen **Jobs** at the top to see the watcher's output. Then press **Undo** below: the file goes, and the watcher notices.",
    },
  ],
];
