import { isRecord, parseObject } from "@/lib/protocol/json";
import { unquoted } from "@/lib/protocol/text";

const STRING_OR_NOISE = /("(?:[^"\\]|\\.)*")|\/\/.*|\/\*[\s\S]*?\*\/|,(?=\s*[}\]])/g;

/** The servers in JSON as it is copied from a README or another program's settings. */
export function parseMcpJson(pasted: string): Record<string, unknown> {
  const unfenced = pasted
    .trim()
    .replace(/^```\w*|```$/g, "")
    .replaceAll("\u00a0", " ");
  const quoted = unfenced.includes('"') ? unfenced : unfenced.replace(/[“”]/g, '"');
  const clean = (text: string): string => text.replace(STRING_OR_NOISE, "$1");
  const json = parseObject(clean(clean(quoted))) ?? parseObject(clean(clean(`{${quoted}\n}`)));
  if (!json)
    throw new Error('That isn\'t JSON. It should look like {"mcpServers": {"name": {"command": "…"}}}.');
  const servers = json.mcpServers ?? json.servers ?? json;
  if (isRecord(servers) && Object.keys(servers).length > 0 && Object.values(servers).every(isRecord))
    return servers;
  throw new Error(
    'No named server is in that JSON. It should look like {"mcpServers": {"name": {"command": "…"}}}.',
  );
}

/** A server from a form: an address or a command line, with `NAME=value` or `Name: value` lines. */
export function mcpServerOf(target: string, secretLines: string): Record<string, unknown> {
  const lines = secretLines.split(/[\r\n]+/).filter((line) => line.trim());
  const pairs = lines.map((line, index) => {
    const [, name, value = ""] = /^\s*(?:export\s+)?([\w-]+)\s*[=:]\s*(.*?)\s*$/.exec(line) ?? [];
    if (!name) throw new Error(`Line ${index + 1} should look like NAME=value.`);
    return [name, unquoted(value)];
  });
  if (/^\s*https?:\/\//i.test(target)) return { url: target.trim(), headers: Object.fromEntries(pairs) };
  const [command, ...args] = (target.match(/"[^"]*"|'[^']*'|\S+/g) ?? []).map(unquoted);
  return { command, args, env: Object.fromEntries(pairs) };
}
