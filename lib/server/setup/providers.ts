import { invalid, notFound, Refused } from "@/lib/protocol/errors";
import type { NewProvider, ProviderChanges, ProviderProbe } from "@/lib/protocol/requests";
import type { ModelInfo, PresetInfo, ProviderInfo } from "@/lib/protocol/resources";
import { normaliseBaseUrl } from "@/lib/providers/base-url";
import { DEMO } from "@/lib/providers/demo/model";
import { listModels } from "@/lib/providers/list-models";
import { PRESETS } from "@/lib/providers/presets";
import {
  deleteProvider,
  insertProvider,
  listProviders,
  readSettings,
  updateProvider,
} from "@/lib/store/configuration";
import type { Core } from "../core";
import { askOnce } from "../tasks/llm";
import { Catalog, type Provider } from "./catalog";
import { environmentProviders } from "./environment-providers";

export class Providers {
  private readonly fromEnvironment: Provider[];

  constructor(private readonly core: Core) {
    this.fromEnvironment = environmentProviders(core.config);
  }

  /** Read anew each time, so that every instance sees a change at once. */
  async catalog(): Promise<Catalog> {
    const { db, vault, config } = this.core;
    const [rows, settings] = await Promise.all([listProviders(db), readSettings(db)]);
    const stored = rows.map(({ sealed_key, created_at: _, ...row }): Provider => {
      const api_key = vault.unseal(sealed_key);
      return { ...row, api_key, has_key: api_key !== undefined, source: "settings" };
    });
    const unshadowed = this.fromEnvironment.filter(
      ({ name }) => !stored.some((other) => other.name === name),
    );
    return new Catalog([...unshadowed, ...stored, DEMO], settings, config.WEFT_PROVIDER_IDLE_MS);
  }

  async list(): Promise<{ providers: ProviderInfo[]; presets: PresetInfo[] }> {
    return {
      providers: (await this.catalog()).providers.map(({ api_key: _, ...info }) => info),
      presets: PRESETS.map(({ quirks: _, ...info }) => info),
    };
  }

  async create(provider: NewProvider): Promise<ProviderInfo> {
    const row = this.rowOf(provider);
    if (provider.name === DEMO.name || !(await insertProvider(this.core.db, row))) {
      throw new Refused(
        409,
        "name_taken",
        `There is a provider named ${JSON.stringify(provider.name)} already.`,
      );
    }
    return this.changed(provider.name);
  }

  async update(name: string, changes: ProviderChanges): Promise<ProviderInfo> {
    const known = (await this.catalog()).find(name);
    if (known?.source !== "settings" || known.api === "demo") throw notFound("stored provider");
    const { api, base_url, preset, models } = known;
    const next = { name, api, base_url, preset, models, ...changes };
    await updateProvider(this.core.db, this.rowOf({ ...next, api_key: keyFor(next, known) }));
    return this.changed(name);
  }

  async delete(name: string): Promise<void> {
    await deleteProvider(this.core.db, name);
    this.core.signals.send("all");
  }

  async listModels(probe: ProviderProbe): Promise<{ base_url: string; models: ModelInfo[] }> {
    const { catalog, provider } = await this.draft(probe, []);
    const endpoint = catalog.endpoint(provider);
    return { base_url: provider.base_url, models: endpoint ? await listModels(endpoint) : [] };
  }

  /** Sends one tiny request, since only that shows that the key, the address and the model all work. */
  async test({ model_id, ...probe }: ProviderProbe & { model_id: string }): Promise<{ duration_ms: number }> {
    const { catalog, provider } = await this.draft(probe, [{ id: model_id }]);
    const began = Date.now();
    const reply = await askOnce(catalog, { provider: provider.name, model_id }, "Reply with the word OK.");
    if ("error" in reply) throw new Refused(502, "provider_error", reply.error);
    return { duration_ms: Date.now() - began };
  }

  private async draft(
    probe: ProviderProbe,
    models: ModelInfo[],
  ): Promise<{ catalog: Catalog; provider: Provider }> {
    const current = await this.catalog();
    const api_key = keyFor(probe, current.find(probe.name ?? ""));
    const base_url = normaliseBaseUrl(probe.base_url, probe.api);
    const name = probe.name ?? "The provider";
    const provider: Provider = {
      name,
      api: probe.api,
      base_url,
      api_key,
      preset: probe.preset ?? null,
      models,
      has_key: Boolean(api_key),
      source: "settings",
    };
    return {
      catalog: new Catalog([provider], current.settings, this.core.config.WEFT_PROVIDER_IDLE_MS),
      provider,
    };
  }

  private rowOf({ api_key, preset, ...provider }: NewProvider): Parameters<typeof insertProvider>[1] {
    if (preset && !PRESETS.some(({ id }) => id === preset))
      throw invalid(`preset must be one of ${PRESETS.map(({ id }) => id).join(", ")}.`);
    const named = PRESETS.find(({ id }) => id === provider.name.toLowerCase());
    return {
      ...provider,
      base_url: normaliseBaseUrl(provider.base_url, provider.api),
      preset: preset === undefined ? (named?.id ?? null) : preset,
      sealed_key: api_key ? this.core.vault.seal(api_key) : null,
    };
  }

  private async changed(name: string): Promise<ProviderInfo> {
    this.core.signals.send("all");
    const provider = (await this.list()).providers.find((other) => other.name === name);
    if (!provider) throw notFound("provider");
    return provider;
  }
}

/** A stored key is only ever sent to the server that it was entered for. */
function keyFor({ api, base_url, api_key }: ProviderProbe, known: Provider | undefined): string | undefined {
  if (api_key !== undefined || !known?.api_key) return api_key;
  if (new URL(normaliseBaseUrl(base_url, api)).origin === new URL(known.base_url).origin)
    return known.api_key;
  throw new Refused(400, "key_required", "The address is that of another server, so enter the key again.");
}
