import { z } from "zod";
import { documentPart, edited, fileEdit, fileListing, filePreview, fileStamps } from "@/lib/protocol/files";
import { KEPT_OUTPUT } from "@/lib/protocol/payloads";
import { path } from "@/lib/protocol/requests";
import { placeOf } from "./admit";
import { session, uuid, wholeNumber } from "./fields";
import { operation } from "./operation";

export const listFiles = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/files",
    access: "viewers",
    inWorkspace: true,
    onDisk: true,
    summary: "List a folder of the workspace",
    params: session,
    query: { path: path.default(".") },
    reply: fileListing,
  },
  ({ workspace, query }, { files }) => files.list(workspace, query.path),
);

export const previewFile = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/files/preview",
    access: "viewers",
    inWorkspace: true,
    onDisk: true,
    summary: "Read the start of a workspace file as text",
    params: session,
    query: { path },
    reply: filePreview,
  },
  ({ workspace, query }, { files }) => files.preview(workspace, query.path),
);

export const readDocument = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/files/document",
    access: "viewers",
    inWorkspace: true,
    onDisk: true,
    summary: "Read a part of a PDF, a notebook or an Office document as Markdown",
    params: session,
    query: { path, offset: wholeNumber(1, 1e9).default(1) },
    reply: documentPart,
  },
  ({ workspace, query, request }, { files }) =>
    files.document(workspace, query.path, query.offset, request.signal),
);

export const getFileStamps = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/files/stamps",
    access: "viewers",
    inWorkspace: true,
    onDisk: true,
    summary: "Tell whether a workspace file, or what it may show, has changed",
    params: session,
    query: { path },
    reply: fileStamps,
  },
  ({ workspace, query }, { files }) => files.stamps(workspace, query.path),
);

export const downloadFile = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/files/content",
    access: "viewers",
    inWorkspace: true,
    onDisk: true,
    summary: "Download a workspace file",
    params: session,
    query: { path },
    produces: "*/*",
    isDownload: true,
  },
  ({ workspace, query }, { files }) => files.download(workspace, query.path),
);

export const getKeptOutput = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/outputs/{name}",
    access: "viewers",
    inWorkspace: true,
    summary: "Read the whole of an output that was cut, by the name in its `kept_output`",
    params: { ...session, name: z.string().regex(KEPT_OUTPUT) },
    produces: "text/plain",
    isDownload: true,
  },
  ({ chat, params }, { files }) => files.keptOutput(chat.chat_id, params.name),
);

export const editFile = operation(
  {
    method: "PUT",
    path: "/api/sessions/{id}/files/content",
    access: "chat_owner",
    inWorkspace: true,
    summary: "Replace a text file's content, in its encoding and with its line endings",
    params: session,
    body: fileEdit,
    reply: edited,
  },
  (visit, { edits }) => edits.write(placeOf(visit), visit.body),
);

export const getAttachment = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/attachments/{attachment_id}",
    access: "viewers",
    summary: "Download an attachment",
    params: { ...session, attachment_id: uuid },
    produces: "*/*",
    isDownload: true,
  },
  ({ params }, { files }) => files.attachment(params.id, params.attachment_id),
);

export const getImage = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/files/image",
    access: "viewers",
    summary: "Read a workspace image, SVG included, for an img element",
    params: session,
    query: { path, v: z.coerce.string().optional().describe("Any value, to get past a browser's cache") },
    produces: "image/*",
    isDownload: true,
  },
  async ({ person, chat, query }, { access, files }) =>
    files.image(await access.workspaceWithPicture({ person, chat }, query.path), query.path),
);

export const getPageAddress = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/files/page",
    access: "viewers",
    inWorkspace: true,
    onDisk: true,
    summary: "Get the address at which a sandboxed frame can show a workspace page for an hour",
    params: session,
    query: { path },
    reply: z.object({ url: z.string() }),
  },
  async ({ person, chat, workspace, query }, { previews }) => ({
    url: await previews.addressOf({ person, chat }, workspace, query.path),
  }),
);
