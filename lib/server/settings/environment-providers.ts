import { describeError } from "@/lib/common/text";
import { invalid } from "@/lib/protocol/errors";
import type { Api } from "@/lib/protocol/resources";
import { normaliseBaseUrl } from "@/lib/providers/base-url";
import { presetFor } from "@/lib/providers/presets";
import type { Config } from "../config/config";
import type { Provider } from "./catalog";

const MAKERS = [
  { name: "openai", prefix: "OPENAI", api: "openai-chat", model: "gpt-5.4" },
  { name: "anthropic", prefix: "ANTHROPIC", api: "anthropic", model: "claude-opus-5" },
] as const;

/** The providers that variables set up. The one that `WEFT_MODEL` belongs to comes first. */
export function environmentProviders(config: Config): Provider[] {
  const given = MAKERS.filter(({ prefix }) => config[`${prefix}_API_KEY`] || config[`${prefix}_BASE_URL`]);
  if (config.WEFT_MODEL?.startsWith("claude")) given.reverse();

  return given.map(({ name, prefix, api, model }, index) => {
    const api_key = config[`${prefix}_API_KEY`];
    const base_url = baseUrlOf(
      `${prefix}_BASE_URL`,
      config[`${prefix}_BASE_URL`] ?? presetFor(name, "")?.base_url ?? "",
      api,
    );
    const preset = presetFor(null, base_url);
    const isMaker = preset?.id === name;
    const id = (index === 0 ? config.WEFT_MODEL : undefined) ?? (isMaker ? model : undefined);
    return {
      name,
      api: isMaker ? preset.api : api,
      base_url,
      api_key,
      preset: preset?.id ?? null,
      models: id ? [{ id }] : [],
      source: "environment",
    };
  });
}

function baseUrlOf(variable: string, typed: string, api: Api): string {
  try {
    return normaliseBaseUrl(typed, api);
  } catch (error) {
    throw invalid(`${variable} can't be used. ${describeError(error)}`);
  }
}
