import { createHmac, timingSafeEqual } from "node:crypto";
import { posix } from "node:path";
import mime from "mime";
import { PREVIEW_PATH } from "@/lib/protocol/choices";
import { notFound, Refused } from "@/lib/protocol/errors";
import { readUser } from "@/lib/store/people/users";
import { readBytes } from "@/lib/tools/files/read";
import type { Workspace } from "@/lib/tools/files/workspace";
import { decode } from "@/lib/tools/text/encoding";
import type { Access, Visit } from "../people/access";
import type { Services } from "../services";
import { streamOf } from "./downloads";
import { refuse } from "./files";

const VALID_MS = 60 * 60_000;
const MAX_PAGE_BYTES = 16 * 1024 * 1024;

/** Storage throws in an origin of no one's, so a page gets one that lasts until it is closed. No CSP covers WebRTC. */
const PRELUDE = `<script>for (const name of ["localStorage", "sessionStorage"]) {
const items = new Map();
Object.defineProperty(window, name, { value: { getItem: (key) => items.get(String(key)) ?? null,
setItem(key, value) { items.set(String(key), String(value)); }, removeItem(key) { items.delete(String(key)); },
clear() { items.clear(); }, key: (index) => [...items.keys()][index] ?? null, get length() { return items.size; } } });
}
delete window.RTCPeerConnection; delete window.webkitRTCPeerConnection;</script>`;

/**
 * Serves a workspace's pages to a sandboxed frame. That frame has no cookie, so its address carries
 * a grant, which lets it read this one workspace for an hour, while its person may, and do nothing else.
 */
export class Previews {
  constructor(
    private readonly services: Services,
    private readonly access: Access,
    private readonly key: string,
  ) {}

  async addressOf({ person, chat }: Visit, workspace: Workspace, path: string): Promise<string> {
    const inside = posix.relative(workspace.root, await workspace.resolve(path));
    requireShown(inside);
    const terms = `${chat.id}.${person.id}.${Date.now() + VALID_MS}`;
    return `${PREVIEW_PATH}${terms}.${this.sign(terms)}/${encodePath(inside)}`;
  }

  /** `host` is Weft's, as the browser knows it. */
  async serve(grant: string, path: string, host: string, destination: string | null): Promise<Response> {
    // In a tab of its own, nothing would keep a page from leaving for another site.
    if (destination === "document")
      throw new Refused(403, "frame_only", "A preview opens only in its chat's Files tab.");
    const workspace = await this.workspaceOf(grant);
    requireShown(posix.relative(workspace.root, await workspace.resolve(path)));
    const base = `${PREVIEW_PATH}${grant}/`;
    const type = mime.getType(path) ?? "application/octet-stream";
    const headers = previewHeaders(host + base, type);
    if (type === "text/html") {
      const page = await readBytes(workspace, path, MAX_PAGE_BYTES).catch(refuse("file"));
      if (!page) throw notFound("file");
      const folder = posix.join(base, encodePath(posix.dirname(path)), "/");
      return new Response(prepared(decode(page.bytes)?.text ?? "", folder), { headers });
    }
    const opened = await workspace.openFile(path).catch(refuse("file"));
    if (!opened) throw notFound("file");
    return new Response(streamOf(opened.file.createReadStream()), { headers });
  }

  private async workspaceOf(grant: string): Promise<Workspace> {
    const [rootId = "", userId = "", expiry, signature = ""] = grant.split(".");
    const [given, expected] = [
      Buffer.from(signature),
      Buffer.from(this.sign(`${rootId}.${userId}.${expiry}`)),
    ];
    const isValid =
      given.length === expected.length && timingSafeEqual(given, expected) && Number(expiry) > Date.now();
    const person = isValid ? await readUser(this.services.db, userId) : undefined;
    if (!person || person.disabled)
      throw new Refused(403, "preview_expired", "This preview has expired. Open the file again.");
    return this.access.filesOf(await this.access.admit(person, rootId, "viewers"));
  }

  private sign(terms: string): string {
    return createHmac("sha256", this.key).update(`preview ${terms}`).digest("base64url");
  }
}

function requireShown(path: string): void {
  if (/(^|\/)(\.git|\.env[^/]*)(\/|$)/.test(path))
    throw new Refused(403, "private_file", "A previewed page can't read .git or .env files.");
}

function encodePath(path: string): string {
  return path.toWellFormed().split("/").map(encodeURIComponent).join("/");
}

/** A built site names its parts from its own root, which here is the page's folder. Escaped markup is text. */
function prepared(html: string, folder: string): string {
  return html
    .replace(/&lt;[a-z][^<>]*|(\s(?:src|href)=["']?)\/(?!\/)/gi, (sample, attribute?: string) =>
      attribute ? attribute + folder : sample,
    )
    .replace(/^(\s*<!--[\s\S]*?-->){0,3}\s*<!doctype[^>]*>|^/i, (start) => start + PRELUDE);
}

function previewHeaders(ownFiles: string, type: string): Record<string, string> {
  return {
    "content-type": type.startsWith("text/") ? `${type}; charset=utf-8` : type,
    "content-security-policy": [
      "sandbox allow-scripts allow-forms",
      // A source without a scheme takes the page's own, and in Safari a sandboxed page has none.
      `default-src http://${ownFiles} https://${ownFiles} 'unsafe-inline' 'unsafe-eval' data: blob:`,
      "form-action 'none'",
      "object-src 'none'",
    ].join("; "),
    // Where a browser knows this, it also closes the ways out that a CSP leaves: WebRTC and name lookups.
    "connection-allowlist": "(response-origin);webrtc=block",
    "x-dns-prefetch-control": "off",
    // To the page, its own files come from another origin.
    "access-control-allow-origin": "*",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
  };
}
