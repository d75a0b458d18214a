// What strict providers refuse, written apart from the adapters. Each returns its complaints.

const NAME = /^[\w-]{1,64}$/;
const isBlank = (text) => typeof text !== "string" || !text.trim();

function chat({ messages }, complain) {
  const used = new Set();
  let due = [];
  for (const [index, message] of messages.entries()) {
    if (message.role === "tool") {
      if (due.shift() !== message.tool_call_id) complain("a result isn't the next call's");
      continue;
    }
    if (due.length > 0) complain("a call has no result");
    if (message.role === messages[index - 1]?.role) complain("roles don't alternate");
    if (message.role !== "assistant") continue;
    const said = Array.isArray(message.content)
      ? message.content.map(({ text }) => text).join("")
      : message.content;
    if (isBlank(said) && !message.tool_calls?.length) complain("an assistant message is empty");
    due = (message.tool_calls ?? []).map(({ id, function: call }) => {
      if (!id || id.length > 40 || used.has(id)) complain(`the call id ${id} is bad or reused`);
      if (!NAME.test(call.name)) complain("a tool name is bad");
      JSON.parse(call.arguments);
      used.add(id);
      return id;
    });
  }
  if (due.length > 0 || messages.at(-1).role === "assistant")
    complain("the last message isn't the user's or a result");
}

function anthropic({ messages, max_tokens, thinking }, complain) {
  const used = new Set();
  let due = [];
  if (!(max_tokens > (thinking?.budget_tokens ?? 0))) complain("max_tokens is too low");
  for (const [index, { role, content }] of messages.entries()) {
    if (role !== (index % 2 ? "assistant" : "user")) complain("roles don't alternate");
    if (content.length === 0 || content.at(-1).type.endsWith("thinking"))
      complain("a message is empty or ends in thinking");
    const results = content.filter((block) => block.type === "tool_result");
    if (
      String(content.slice(0, due.length).map((block) => block.tool_use_id)) !== String(due) ||
      results.length !== due.length
    ) {
      complain("results don't open the message after their calls");
    }
    due = [];
    for (const block of content) {
      if (block.type === "text" && isBlank(block.text)) complain("a text block is blank");
      if (block.type === "thinking" && !block.signature) complain("thinking has no signature");
      if (block.type !== "tool_use") continue;
      if (!/^[\w-]+$/.test(block.id) || used.has(block.id) || !NAME.test(block.name))
        complain("a call's id or name is bad");
      used.add(block.id);
      due.push(block.id);
    }
  }
  if (messages.at(-1).role !== "user") complain("the last message isn't the user's");
  if (JSON.stringify(messages).split('"cache_control"').length > 4)
    complain("there are too many cache marks");
}

function responses({ input }, complain) {
  const ids = (type) => input.filter((item) => item.type === type).map((item) => item.call_id);
  if (String(ids("function_call")) !== String(ids("function_call_output")))
    complain("calls and outputs don't pair");
  if (new Set(ids("function_call")).size !== ids("function_call").length) complain("a call id is reused");
  for (const [index, item] of input.entries()) {
    if (item.role === "assistant" && isBlank(item.content)) complain("an assistant message is empty");
    if (item.type !== "reasoning") continue;
    if (!item.encrypted_content) complain("reasoning isn't self-contained");
    if (!input[index + 1] || input[index + 1].role === "user") complain("reasoning lacks the item after it");
  }
}

export function complaintsAbout(api, body) {
  const complaints = [];
  ({ "openai-chat": chat, anthropic, "openai-responses": responses })[api](body, (text) =>
    complaints.push(text),
  );
  return complaints;
}
