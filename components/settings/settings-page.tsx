"use client";

import type { ReactNode } from "react";
import { useApp } from "@/lib/client/app-store";
import { PageHeader } from "../shell/page-header";
import { Loading } from "../ui/states";
import { BrowserSection } from "./browser-section";
import { DefaultsSection } from "./defaults-section";
import { McpSection } from "./mcp-section";
import { ProvidersSection } from "./providers-section";
import { RulesSection } from "./rules-section";
import { SkillsSection } from "./skills-section";

export function SettingsPage(): ReactNode {
  const setup = useApp((app) => app.setup);
  return (
    <>
      <PageHeader title="Settings" />
      {setup ? (
        <div className="relative flex-1 overflow-y-auto">
          <div className="mx-auto max-w-2xl space-y-10 px-4 pt-4 pb-16">
            <ProvidersSection providers={setup.providers} presets={setup.presets} />
            <DefaultsSection setup={setup} />
            <RulesSection />
            <McpSection />
            <SkillsSection />
            <BrowserSection />
          </div>
        </div>
      ) : (
        <Loading what="settings" />
      )}
    </>
  );
}
