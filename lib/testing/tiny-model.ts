// A GGUF model whose weights spell out a script, so that real llama.cpp and Ollama run without a download.
// The model thinks, calls exec_command, and answers once a tool's result is in its context.
import { writeFileSync } from "node:fs";
import { join } from "node:path";

type Cell = [row: number, column: number, value: number];
type Value = [type: number, bytes: Buffer];

interface Tensor {
  shape: number[];
  data: Float32Array;
}

const TRAINED_WINDOW = 32_768;
const WIDTH = 64;
const THINK = ["<think>", "\nI▁should▁run▁a▁command.\n", "</think>"];
const CALL = [
  "<tool_call>",
  '\n{"name":▁"exec_command",▁',
  '"arguments":▁{"cmd":▁"echo▁real-server"}}\n',
  "</tool_call>",
  "<|im_end|>",
];
const ANSWER = ["The▁command", "▁has▁run.", "<|im_end|>"];
const TEMPLATE = `{%- if tools %}<|im_start|>system
Tools:{% for tool in tools %}
{{ tool | tojson }}{% endfor %}<|im_end|>
{% endif %}{%- for message in messages %}{%- if message.role == "tool" %}<|im_start|>user
<tool_response>{{ message.content }}</tool_response><|im_end|>
{% else %}<|im_start|>{{ message.role }}
{% if message.reasoning_content %}<think>{{ message.reasoning_content }}</think>{% endif %}{{ message.content or "" }}{% for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endif %}{%- endfor %}{%- if add_generation_prompt %}<|im_start|>assistant
{% endif %}`;

const letters = [..."▁abcdefghijklmnopqrstuvwxyz"];
const bytes = Array.from({ length: 256 }, (_, n) => `<0x${n.toString(16).toUpperCase().padStart(2, "0")}>`);
const control = ["<s>", "<|im_start|>", "<|im_end|>"];
const tags = ["<think>", "</think>", "<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>"];
const tokens = [
  ...new Set([
    "<unk>",
    ...control,
    ...tags,
    ...bytes,
    ...letters,
    ...letters.flatMap((a) => letters.map((b) => a + b)),
    ...THINK,
    ...CALL,
    ...ANSWER,
  ]),
];
const typeOf = (token: string): number =>
  token === "<unk>"
    ? 2
    : control.includes(token)
      ? 3
      : tags.includes(token)
        ? 4
        : bytes.includes(token)
          ? 6
          : 1;

// Each scripted token has a dimension of its own, which the output layer maps to its successor; all others share 0.
// Attention is uniform, and copies into SEEN whether a tool's result is anywhere in the context.
const scripted = [...new Set([...THINK, ...CALL, ...ANSWER, "<tool_response>"])];
const dimension = (token: string): number => scripted.indexOf(token) + 1;
const SEEN = WIDTH - 1;
const matrix = (rows: number, cells: Cell[] = []): Tensor => {
  const data = new Float32Array(rows * WIDTH);
  for (const [row, column, value] of cells) data[row * WIDTH + column] = value;
  return { shape: [WIDTH, rows], data };
};
const ones = (): Tensor => ({ shape: [WIDTH], data: new Float32Array(WIDTH).fill(1) });
const follows = (chain: string[]): Cell[] =>
  chain.slice(1).map((token, at) => [tokens.indexOf(token), dimension(chain[at]), 1000]);
const tensors: Record<string, Tensor> = {
  "token_embd.weight": matrix(
    tokens.length,
    tokens.map((token, row) => [row, dimension(token), 1]),
  ),
  "output_norm.weight": ones(),
  "output.weight": matrix(tokens.length, [
    ...follows(["", ...THINK, ...CALL]),
    ...follows(ANSWER),
    [tokens.indexOf(ANSWER[0]), dimension("</think>"), 995],
    [tokens.indexOf(ANSWER[0]), SEEN, 100],
  ]),
  "blk.0.attn_norm.weight": ones(),
  "blk.0.attn_v.weight": matrix(WIDTH, [[0, dimension("<tool_response>"), 1]]),
  "blk.0.attn_output.weight": matrix(WIDTH, [[SEEN, 0, 200]]),
  "blk.0.ffn_norm.weight": ones(),
  ...Object.fromEntries(
    ["attn_q", "attn_k", "ffn_gate", "ffn_up", "ffn_down"].map((name) => [
      `blk.0.${name}.weight`,
      matrix(WIDTH),
    ]),
  ),
};

const raw = (array: ArrayBufferView): Buffer => Buffer.from(array.buffer);
const u32 = (n: number): Buffer => raw(Uint32Array.of(n));
const u64 = (n: number): Buffer => raw(BigUint64Array.of(BigInt(n)));
const f32 = (n: number): Buffer => raw(Float32Array.of(n));
const text = (s: string): Buffer => Buffer.concat([u64(Buffer.byteLength(s)), Buffer.from(s)]);
const [U32, I32, F32, BOOL, STRING, ARRAY] = [4, 5, 6, 7, 8, 9];
const list = (type: number, items: Buffer[]): Value => [
  ARRAY,
  Buffer.concat([u32(type), u64(items.length), ...items]),
];
const metadata: Record<string, Value> = {
  "general.architecture": [STRING, text("llama")],
  "general.file_type": [U32, u32(0)],
  "llama.context_length": [U32, u32(TRAINED_WINDOW)],
  "llama.embedding_length": [U32, u32(WIDTH)],
  "llama.feed_forward_length": [U32, u32(WIDTH)],
  "llama.block_count": [U32, u32(1)],
  "llama.attention.head_count": [U32, u32(1)],
  "llama.attention.head_count_kv": [U32, u32(1)],
  "llama.rope.dimension_count": [U32, u32(WIDTH)],
  "llama.attention.layer_norm_rms_epsilon": [F32, f32(1e-5)],
  "tokenizer.ggml.model": [STRING, text("llama")],
  "tokenizer.ggml.tokens": list(STRING, tokens.map(text)),
  "tokenizer.ggml.scores": list(
    F32,
    tokens.map(() => f32(0)),
  ),
  "tokenizer.ggml.token_type": list(
    I32,
    tokens.map((token) => u32(typeOf(token))),
  ),
  "tokenizer.ggml.bos_token_id": [U32, u32(tokens.indexOf("<s>"))],
  "tokenizer.ggml.eos_token_id": [U32, u32(tokens.indexOf("<|im_end|>"))],
  "tokenizer.ggml.add_space_prefix": [BOOL, Buffer.of(0)],
  "tokenizer.chat_template": [STRING, text(TEMPLATE)],
};

const MODELFILE = `FROM ./tiny.gguf
PARAMETER num_thread 1
TEMPLATE """{{ if .Tools }}<|im_start|>system
Tools:{{ range .Tools }}
{{ .Function }}{{ end }}<|im_end|>
{{ end }}{{ range .Messages }}{{ if eq .Role "tool" }}<|im_start|>user
<tool_response>{{ .Content }}</tool_response><|im_end|>
{{ else }}<|im_start|>{{ .Role }}
{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}{{ .Content }}{{ if .ToolCalls }}<tool_call>
{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
{{ end }}</tool_call>{{ end }}<|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
"""
`;

/** Writes `tiny.gguf`, and the `Modelfile` that Ollama makes its model from. */
export function writeTinyModel(folder: string): void {
  let offset = 0;
  const descriptions = Object.entries(tensors).flatMap(([name, { shape, data }]) => {
    const start = offset;
    offset += data.byteLength;
    return [text(name), u32(shape.length), ...shape.map(u64), u32(0), u64(start)];
  });
  const head = Buffer.concat([
    Buffer.from("GGUF"),
    u32(3),
    u64(Object.keys(tensors).length),
    u64(Object.keys(metadata).length),
    ...Object.entries(metadata).flatMap(([key, [type, value]]) => [text(key), u32(type), value]),
    ...descriptions,
  ]);
  const padding = Buffer.alloc(-head.length & 31);
  writeFileSync(
    join(folder, "tiny.gguf"),
    Buffer.concat([head, padding, ...Object.values(tensors).map(({ data }) => raw(data))]),
  );
  writeFileSync(join(folder, "Modelfile"), MODELFILE);
}
