import { path } from "@/lib/protocol/requests";
import { fileListing, filePreview, folderListing } from "@/lib/protocol/resources";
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

export const listFolders = operation(
  {
    method: "GET",
    path: "/api/folders",
    summary: "List the server's folders, to choose a workspace",
    query: { path: path.default("~") },
    reply: folderListing,
  },
  ({ query }, { files }) => files.folders(query.path),
);
