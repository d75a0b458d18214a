import { join } from "node:path";
import { onTestFinished } from "vitest";
import { boot } from "@/lib/server/boot";
import { loadConfig } from "@/lib/server/config/config";
import { freshInstallation } from "./databases";
import { scratchFolder } from "./machine";
import { startProvider } from "./mock-provider";

/** The server's runtime in this process, without Next.js, until the test ends. */
export async function bootWithProvider() {
  const provider = await startProvider();
  const variables = { ...(await freshInstallation()), OPENAI_BASE_URL: provider.url, WEFT_MODEL: "m" };
  const weft = await boot(loadConfig(variables, join(scratchFolder(), ".env")));
  onTestFinished(() => weft.close().then(provider.close));
  return { weft, provider };
}
