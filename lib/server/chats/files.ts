import type { Dirent } from "node:fs";
import { stat } from "node:fs/promises";
import { basename, join } from "node:path";
import mime from "mime";
import { imageTypeOf } from "@/lib/common/image-type";
import { sha256 } from "@/lib/common/sha256";
import { describeError, errorCode, headOf } from "@/lib/common/text";
import { notFound, Refused } from "@/lib/protocol/errors";
import type { DocumentPart, FileEntry, FilePreview } from "@/lib/protocol/files";
import { LIMITS } from "@/lib/protocol/limits";
import { readAttachment } from "@/lib/store/sessions/attachments";
import { documentTypeOf, readDocument } from "@/lib/tools/documents/read-document";
import { listFolder } from "@/lib/tools/files/folders";
import { readBytes } from "@/lib/tools/files/read";
import { Workspace } from "@/lib/tools/files/workspace";
import { decode } from "@/lib/tools/text/encoding";
import type { Services } from "../services";
import { downloadHeaders, streamOf } from "./downloads";
import { stampsOf } from "./stamps";
import { withNamespaces } from "./svg";

export const MAX_ENTRIES = 2000;
const DOCUMENT_LINES = 2000;
const PREVIEW_BYTES = 256 * 1024;

type Opened = NonNullable<Awaited<ReturnType<Workspace["openFile"]>>> & { start: Buffer };

/** What the page may see of the disk: a chat's workspace and attachments. */
export class Files {
  constructor(private readonly services: Services) {}

  async list(workspace: Workspace, path: string): Promise<{ entries: FileEntry[]; truncated: boolean }> {
    await workspace.requireRoot();
    const folder = await workspace.resolve(path);
    const children = await listFolder(folder).catch(refuse("folder"));
    // Folders go first before the list is cut. A link may be one.
    const rank = (child: Dirent): number => (child.isDirectory() ? 0 : child.isSymbolicLink() ? 1 : 2);
    const names = children
      .sort((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name))
      .map(({ name }) => name);
    const entries: FileEntry[] = [];
    for (const name of names.slice(0, MAX_ENTRIES)) {
      const stats = await workspace
        .resolve(join(folder, name))
        .then((real) => stat(real))
        .catch(() => undefined);
      if (stats?.isFile() || stats?.isDirectory())
        entries.push({ name, type: stats.isFile() ? "file" : "folder", size: stats.size });
    }
    return {
      entries: entries.toSorted((a, b) => b.type.localeCompare(a.type) || a.name.localeCompare(b.name)),
      truncated: names.length > MAX_ENTRIES,
    };
  }

  async preview(workspace: Workspace, path: string): Promise<FilePreview> {
    const { file, stats, start } = await this.open(workspace, path);
    await file.close();
    if (imageTypeOf(start)) return { type: "image" };
    const text = decode(start)?.text;
    if (text === undefined) return { type: "binary" };
    const truncated = stats.size > start.length;
    // The cut may have fallen inside a character.
    if (truncated) return { type: "text", text: headOf(text, text.length - 3), truncated };
    return { type: "text", text, truncated, hash: (await sha256(start)).toString("hex") };
  }

  async document(
    workspace: Workspace,
    path: string,
    first: number,
    signal: AbortSignal,
  ): Promise<DocumentPart> {
    const content = await readBytes(workspace, path).catch(refuse("file"));
    if (!content) throw notFound("file");
    const type = documentTypeOf(path, content.bytes);
    if (!type) throw new Refused(415, "not_a_document", `${path} is no PDF, notebook or Office document.`);
    const { text, lines, pictures } = await readDocument(
      content.bytes,
      { type, file_path: path, first, limit: DOCUMENT_LINES },
      signal,
    ).catch((error: unknown) => {
      throw new Refused(422, errorCode(error) ?? "document_broken", describeError(error));
    });
    const urlOf = (base64: string): string =>
      `data:${imageTypeOf(Buffer.from(base64.slice(0, 16), "base64"))};base64,${base64}`;
    return {
      text,
      pictures: pictures.map(({ number, base64 }) => ({ number, url: urlOf(base64) })),
      next: lines && lines.last < lines.total ? Math.max(first, lines.last) + 1 : null,
    };
  }

  stamps(workspace: Workspace, path: string): ReturnType<typeof stampsOf> {
    return stampsOf(workspace, path);
  }

  async download(workspace: Workspace, path: string): Promise<Response> {
    const { file, start } = await this.open(workspace, path);
    return new Response(streamOf(file.createReadStream({ start: 0 })), {
      headers: downloadHeaders(basename(path), imageTypeOf(start)),
    });
  }

  /** As plain text, which a browser shows. Commands can change the file, so no link in its place is followed. */
  async keptOutput(chatId: string, name: string): Promise<Response> {
    const tmp = await Workspace.open(this.services.sandbox.scratchOf(chatId).tmp, []);
    const opened = await tmp.openFile(name).catch(() => undefined);
    if (!opened)
      throw new Refused(
        404,
        "not_found",
        `That output is no longer kept. A chat keeps its last ${LIMITS.keptOutputs}.`,
      );
    const headers = {
      ...downloadHeaders(name, "text/plain; charset=utf-8"),
      "content-disposition": "inline",
    };
    return new Response(streamOf(opened.file.createReadStream()), { headers });
  }

  async attachment(rootId: string, id: string): Promise<Response> {
    const { name, data } = await readAttachment(this.services.connection, rootId, id);
    return new Response(new Uint8Array(data), { headers: downloadHeaders(name, imageTypeOf(data)) });
  }

  /** SVG too. In an `img` none of it runs, and opened by itself it is saved. */
  async image(workspace: Workspace, path: string): Promise<Response> {
    const { file, start } = await this.open(workspace, path);
    const type = imageTypeOf(start) ?? mime.getType(path);
    if (!type?.startsWith("image/")) {
      await file.close();
      throw notAnImage(path);
    }
    const content = file.createReadStream({ start: start.length });
    content.unshift(type === "image/svg+xml" ? withNamespaces(start) : start);
    return new Response(streamOf(content), { headers: downloadHeaders(basename(path), type) });
  }

  /** For a picture that is no longer in the workspace. */
  savedImage(path: string, bytes: Buffer): Response {
    const type = imageTypeOf(bytes) ?? mime.getType(path);
    if (!type?.startsWith("image/")) throw notAnImage(path);
    const shown = type === "image/svg+xml" ? withNamespaces(bytes) : bytes;
    return new Response(new Uint8Array(shown), { headers: downloadHeaders(basename(path), type) });
  }

  private async open(workspace: Workspace, path: string): Promise<Opened> {
    const opened = await workspace.openFile(path).catch(refuse("file"));
    if (!opened) throw notFound("file");
    const { buffer, bytesRead } = await opened.file.read(Buffer.alloc(PREVIEW_BYTES), 0, PREVIEW_BYTES, 0);
    return { ...opened, start: buffer.subarray(0, bytesRead) };
  }
}

function notAnImage(path: string): Refused {
  return new Refused(415, "not_an_image", `${path} isn't an image.`);
}

export function refuse(what: string): (error: unknown) => never {
  return (error) => {
    const code = errorCode(error);
    if (code === "EACCES" || code === "EPERM")
      throw new Refused(403, "unreadable", `The server isn't permitted to read this ${what}.`);
    throw code === "ENOENT" || code === "ENOTDIR" ? notFound(what) : error;
  };
}
