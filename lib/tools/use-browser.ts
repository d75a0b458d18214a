import { z } from "zod";
import { hostOfUrl, isLoopbackName, nameFor, parseHost } from "@/lib/protocol/hosts";
import { browserAction } from "./browser/messages";
import { describeHosts } from "./network/chat-hosts";
import { storeIfImage } from "./show-image";
import { defineTool, type ToolRun } from "./tool";
import { isFetchable } from "./web/download";

const ONLY_LOOK = ["snapshot", "screenshot"];

/** The host that an address names beyond the chat's own network. */
function hostsOf(address: string | undefined): string[] {
  const url = address ? URL.parse(address) : null;
  return url && !isLoopbackName(url.hostname) ? [nameFor(hostOfUrl(url))] : [];
}

export const useBrowser = defineTool({
  name: "browser",
  description:
    "Drives Chromium, to try what a job serves. Returns the page's tree, with refs, and its errors.",
  schema: z
    .object({
      action: browserAction,
      url: z
        .string()
        .trim()
        .overwrite((url) =>
          url.includes("://")
            ? url
            : `${isLoopbackName(url.replace(/(:\d+)?(\/.*)?$/, "")) ? "http" : "https"}://${url}`,
        )
        .refine(
          (url) => isFetchable(url) && hostsOf(url).every(parseHost),
          "must be an http or https address. To see a file, serve its folder with a background job",
        )
        .optional(),
      ref: z
        .string()
        .overwrite((ref) => ref.replace(/^\[?ref=|\]$/g, ""))
        .refine((ref) => /^\w{1,30}$/.test(ref), "must be a ref from the page's tree, such as e5")
        .optional(),
      text: z.string().optional().describe("To type, a key, or up or down"),
    })
    .refine(({ action, url }) => action !== "open" || url, "open needs a url")
    .refine(({ action, ref }) => action !== "click" || ref, "click needs a ref")
    .refine(
      ({ action, text }) => !["type", "press"].includes(action) || text !== undefined,
      "type and press need a text",
    ),
  effect: ({ action = "snapshot", url }) => ({
    browses: true,
    // The app behind the page can write.
    writes: ONLY_LOOK.includes(action) ? undefined : "workspace",
    reaches: hostsOf(url).length > 0 ? { hosts: hostsOf(url) } : undefined,
  }),
  preview: async ({ url }, { chat }) =>
    hostsOf(url).length > 0
      ? { type: "hosts", ...(await describeHosts(hostsOf(url), chat.hosts)) }
      : undefined,
  async *run(request, context): ToolRun {
    const { chat, workspace, passage, confinement, signal } = context;
    const use = {
      chatId: chat.id,
      memberId: confinement?.member.id,
      secrets: workspace.secrets,
      passage,
      signal,
    };
    const { url, title, tree, picture, events, failure } = await chat.browse(request, use);
    // Chromium also calls hosts of its own accord, which is nothing to tell.
    const told = [request.url, failure, ...events].join(" ");
    const problems = passage?.takeProblems((host) => told.includes(host)) ?? [];
    yield [failure, `Page: ${url}${title && ` (${title})`}`, tree, ...events].filter(Boolean).join("\n");
    const image = picture && (await storeIfImage("screenshot.png", Buffer.from(picture, "base64"), context));
    return {
      ...(failure ? { status: "failed", code: "browser_failed" } : { status: "completed" }),
      ...(image && { images: [image] }),
      note: problems.join("\n") || undefined,
    };
  },
});
