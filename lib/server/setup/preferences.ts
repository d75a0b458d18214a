import type { Rule, Settings, SettingsInfo } from "@/lib/protocol/resources";
import { writeSettings } from "@/lib/store/configuration";
import { deleteRule, listRules } from "@/lib/store/rules";
import { DEFAULT_SYSTEM_PROMPT } from "@/lib/tools/system-prompt";
import type { Core } from "../core";
import type { Providers } from "./providers";

/** The defaults for new chats, and the "always allow" rules. */
export class Preferences {
  constructor(
    private readonly core: Core,
    private readonly providers: Providers,
  ) {}

  async read(): Promise<SettingsInfo> {
    const catalog = await this.providers.catalog();
    return {
      settings: catalog.settings,
      effective_model: catalog.defaultChoice(),
      default_system_prompt: DEFAULT_SYSTEM_PROMPT,
      sandboxed: this.core.sandbox.active,
    };
  }

  async update(changes: Partial<Settings>): Promise<SettingsInfo> {
    if (changes.default_model) (await this.providers.catalog()).choose(changes.default_model);
    await writeSettings(this.core.db, changes);
    this.core.signals.send("all");
    return this.read();
  }

  rules(): Promise<Rule[]> {
    return listRules(this.core.db);
  }

  async revokeRule(id: string): Promise<void> {
    await deleteRule(this.core.db, id);
    this.core.signals.send("all");
  }
}
