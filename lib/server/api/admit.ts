import { z } from "zod";
import { DOWNLOAD_KEY } from "@/lib/protocol/choices";
import { notFound } from "@/lib/protocol/errors";
import type { Person } from "@/lib/store/people/users";
import type { Workspace } from "@/lib/tools/files/workspace";
import type { ChatAtWork } from "../chats/changes";
import type { Audience, ChatAudience, ServerAudience, Visit } from "../people/access";
import type { Runtime } from "../runtime";
import { session } from "./fields";

/** A route below a chat has to say who of that chat's people may call it. */
export type AudienceOf<Path extends string> = Path extends `/api/sessions/{id}${string}`
  ? ChatAudience
  : ServerAudience;

/** Who may call an operation. */
export interface Declaration<Who extends Audience = Audience, InWorkspace extends boolean = boolean> {
  access: Who;
  /** The operation reaches the chat's files, so a member must have been granted its folder. */
  inWorkspace?: InWorkspace;
  /** The operation tells about the workspace, but gives no file's contents. So a share to view is enough. */
  withoutContents?: true;
  /** The operation reads the files on the disk, so a copy that was dropped is rebuilt for it. */
  onDisk?: true;
  /** The id may be a subagent's. */
  orSubagent?: true;
  /** A page reaches it by a link or an `img`, which can send no header. */
  isDownload?: true;
}

/** A handler gets only what its declaration has checked. */
export type Admitted<Who extends Audience, InWorkspace extends boolean> = Who extends "anyone"
  ? unknown
  : Who extends ChatAudience
    ? Visit & (InWorkspace extends true ? { workspace: Workspace } : unknown)
    : { person: Person };

export function placeOf({ chat, workspace }: Visit & { workspace: Workspace }): ChatAtWork {
  return { id: chat.id, stored: chat.workspace, workspace };
}

const chatParams = z.object(session);

/** The one gate before every operation. */
export async function admit(
  { access: audience, inWorkspace, withoutContents, onDisk, orSubagent, isDownload }: Declaration,
  { headers, url }: Request,
  params: unknown,
  { address, signIns, access }: Runtime,
): Promise<Partial<Visit & { workspace: Workspace }>> {
  address.check(headers);
  if (audience === "anyone") return {};
  const person = await signIns.require(
    headers,
    isDownload ? { for: "download", key: new URL(url).searchParams.get(DOWNLOAD_KEY) } : { for: "api" },
  );
  if (audience === "admins") access.requireAdmin(person);
  if (audience === "admins" || audience === "signed_in") return { person };

  const id = chatParams.safeParse(params).data?.id;
  if (!id) throw notFound("session");
  const visit = await access.admit(person, id, audience, { orSubagent });
  if (!inWorkspace) return visit;
  if (onDisk) return { ...visit, workspace: await access.filesOf(visit) };
  return { ...visit, workspace: await (withoutContents ? access.open(visit) : access.workspaceOf(visit)) };
}
