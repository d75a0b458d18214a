import { z } from "zod";
import { path } from "@/lib/protocol/requests";
import { fileListing, filePreview } from "@/lib/protocol/resources";
import { session, uuid } from "./fields";
import { operation } from "./operation";

export const listFiles = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/files",
    summary: "List a folder of the workspace",
    params: session,
    query: { path: path.default(".") },
    reply: fileListing,
  },
  ({ params, query }, { files }) => files.list(params.id, query.path),
);

export const previewFile = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/files/preview",
    summary: "Read the start of a workspace file as text",
    params: session,
    query: { path },
    reply: filePreview,
  },
  ({ params, query }, { files }) => files.preview(params.id, query.path),
);

export const downloadFile = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/files/content",
    summary: "Download a workspace file",
    params: session,
    query: { path },
    produces: "*/*",
  },
  ({ params, query }, { files }) => files.download(params.id, query.path),
);

export const getAttachment = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/attachments/{attachment_id}",
    summary: "Download an attachment",
    params: { ...session, attachment_id: uuid },
    produces: "*/*",
  },
  ({ params }, { files }) => files.attachment(params.id, params.attachment_id),
);

export const getImage = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/files/image",
    summary: "Read a workspace image, SVG included, for an img element",
    params: session,
    query: { path },
    produces: "image/*",
  },
  ({ params, query }, { files }) => files.image(params.id, query.path),
);

export const getPageAddress = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/files/page",
    summary: "Get the address at which a sandboxed frame can show a workspace page for an hour",
    params: session,
    query: { path },
    reply: z.object({ url: z.string() }),
  },
  async ({ params, query }, { previews }) => ({ url: await previews.addressOf(params.id, query.path) }),
);
