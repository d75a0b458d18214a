import type { ApprovalMode } from "@/lib/protocol/resources";

const MODE_NOTES: Record<ApprovalMode, string> = {
  "always-ask": "The user approves each call, so make few.",
  "ask-writes":
    'What only reads runs unasked, such as a command with access "read". The user approves the rest.',
  auto: 'Calls that can be undone run unasked. The user approves hosts, the network, and, outside a copy, jobs and access "full", which any change to .git needs.',
  "allow-all": 'Calls run unasked, but for access "host". The user may be away.',
  "deny-all": "No tool runs, so answer from what you know.",
  plan: "The workspace is read-only. Explore it. If you have the tool propose_plan, end by calling it with the steps, the files that they change, and how you will verify them.",
};

export function describeMode(mode: ApprovalMode): string {
  return `The mode is ${mode}. ${MODE_NOTES[mode]}`;
}
