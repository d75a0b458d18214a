import { argumentsToRun, type OmniMessage } from "@/lib/protocol/messages";
import { outputForModel } from "@/lib/trace/context";

/** A chat as a document. A subagent appears as its call and its result. */
export function toMarkdown(title: string, messages: OmniMessage[]): string {
  const own = messages.filter((message) => !message.origin).map((message) => message.payload);
  const outputs = new Map(
    own.flatMap((payload) => (payload.type === "tool_call_output" ? [[payload.tool_call_id, payload]] : [])),
  );
  const sections = [`# ${title.replace(/\s+/g, " ")}`];
  let speaker = "";
  const add = (who: string, text: string): void => {
    if (who !== speaker) sections.push(`## ${who}`);
    speaker = who;
    sections.push(text);
  };

  for (const payload of own) {
    if (payload.type === "text" && payload.superseded) continue;
    if (payload.type === "text") add(payload.role === "user" ? "You" : "Assistant", payload.text);
    else if (payload.type === "attachment") add("You", `Attached: ${payload.name}`);
    else if (payload.type === "thinking" && payload.thinking)
      add("Assistant", payload.thinking.replace(/^/gm, "> "));
    else if (payload.type === "tool_call") {
      const output = outputs.get(payload.tool_call_id);
      add(
        "Assistant",
        `**${payload.name}** (${output?.stop_reason ?? "no result"})\n\n${fenced(argumentsToRun(payload), "json")}`,
      );
      if (output) sections.push(fenced(outputForModel(output).output, "text"));
    } else if (payload.type === "request_end" && payload.retry)
      add("Assistant", `*Retried: ${payload.error}*`);
    else if (payload.type === "compaction_end" && payload.summary) add("Summary", payload.summary);
    else if (payload.type === "undo" && payload.changes.length > 0)
      add(
        "You",
        `*${payload.action === "undo" ? "Undid" : "Redid"} the changes to:*\n\n${fenced(payload.changes.map(({ path }) => path).join("\n"), "text")}`,
      );
    else if (payload.type === "abort") add("Assistant", `*${payload.reason}*`);
  }
  return `${sections.join("\n\n")}\n`;
}

function fenced(text: string, language: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text.replace(/\n$/, "")}\n${fence}`;
}
