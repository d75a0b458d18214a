import type { ToolCallOutput } from "@/lib/protocol/messages";

export type Move = { think: string } | { say: string } | { call: string; with: Record<string, unknown> };

/** A script is its turns. Each is given the outputs of the turn before, which are real. */
export type Script = ((outputs: ToolCallOutput[]) => Move[])[];

export function succeeded(output: ToolCallOutput | undefined): boolean {
  return output?.stop_reason === "completed";
}

export function quote(output: ToolCallOutput | undefined): string {
  return `\n\n\`\`\`\`text\n${output?.output.trim()}\n\`\`\`\`\n\n`;
}
