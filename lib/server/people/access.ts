import { realpath } from "node:fs/promises";
import { basename, join, relative, sep } from "node:path";
import { notFound, Refused } from "@/lib/protocol/errors";
import type { ChatAccess } from "@/lib/protocol/resources";
import { rootOf } from "@/lib/store/log/traces";
import type { Person } from "@/lib/store/people/users";
import { type VisibleChat, visibleChat } from "@/lib/store/sessions/readers";
import { showsPicture } from "@/lib/store/sessions/shares";
import { isMadeForOthers } from "@/lib/store/sessions/workspaces";
import { isInside, notGranted, realLocation, type Workspace } from "@/lib/tools/files/workspace";
import type { Copies } from "../copies/copies";
import type { Services } from "../services";
import { absolutePath, chosenFolder, openWorkspace } from "../storage/workspaces";
import { confined, confinementOf } from "./limits";

export type ServerAudience = "anyone" | "signed_in" | "admins";
/** Each includes the next. Being an admin counts for nothing here. */
export type ChatAudience = "viewers" | "workers" | "chat_owner";
export type Audience = ServerAudience | ChatAudience;

const ADMITTED: Record<ChatAudience, ChatAccess[]> = {
  viewers: ["own", "work", "view"],
  workers: ["own", "work"],
  chat_owner: ["own"],
};

/** Someone who has been let in to a chat. */
export interface Visit {
  person: Person;
  chat: VisibleChat;
}

/** A share to view adds nothing to a person's folders, and one that Weft made is in nobody's but its chat's. */
function mayOpenFiles({ chat }: Visit): boolean {
  return chat.access !== "view" || chat.workspace.source !== "made";
}

function filesNotShared(): Refused {
  return new Refused(403, "view_only", "This chat is shared with you to view only, without its files.");
}

/** Decides who gets to which chat and which folder. */
export class Access {
  constructor(
    private readonly services: Services,
    private readonly copies: Copies,
  ) {}

  requireAdmin({ role }: Person): void {
    if (role !== "admin") throw new Refused(403, "admins_only", "Only an admin may do this.");
  }

  /** A chat that isn't theirs to see is one that doesn't exist. */
  async admit(
    person: Person,
    id: string,
    audience: ChatAudience,
    { orSubagent = false } = {},
  ): Promise<Visit> {
    const { db } = this.services;
    const chat = await visibleChat(db, person.id, orSubagent ? await rootOf(db, id) : id);
    if (!chat) throw notFound("session");
    if (ADMITTED[audience].includes(chat.access)) return { person, chat };
    throw audience === "workers"
      ? new Refused(403, "view_only", "This chat is shared with you to view only.")
      : new Refused(403, "owner_only", "Only the chat's owner may do this.");
  }

  async workspaceOf(visit: Visit): Promise<Workspace> {
    if (!mayOpenFiles(visit)) throw filesNotShared();
    return this.open(visit);
  }

  /** For reading the files themselves, so a copy that was dropped is rebuilt. */
  async filesOf(visit: Visit): Promise<Workspace> {
    return this.copies.reached(visit.chat.workspace, await this.workspaceOf(visit), "read");
  }

  /** Whoever may only view a chat still sees the pictures that its replies show. */
  async workspaceWithPicture(visit: Visit, path: string): Promise<Workspace> {
    if (!mayOpenFiles(visit) && !(await showsPicture(this.services.db, visit.chat.id, basename(path))))
      throw filesNotShared();
    return this.copies.reached(visit.chat.workspace, await this.open(visit), "read");
  }

  /** The folder is checked as it was opened, so a link that is swapped in later leads nowhere. */
  async open({ person, chat }: Visit): Promise<Workspace> {
    const opened = await openWorkspace(this.services, chat.workspace);
    const workspace = confined(opened, chat.workspace.source, confinementOf([person]), this.services.sandbox);
    workspace.requireGranted();
    return workspace;
  }

  /** A folder that a person typed. A member learns nothing about one outside theirs, not even whether it exists. */
  async folderFor(person: Person, typed: string): Promise<Workspace> {
    const { config } = this.services;
    const confinement = confinementOf([person]);
    if (confinement) {
      const real = await realLocation(absolutePath(typed)).catch(() => undefined);
      if (!confinement.folders.some((granted) => real && isInside(real, granted))) throw notGranted();
    }
    const opened = await openWorkspace(this.services, {
      source: "chosen",
      project_path: await chosenFolder(config, typed),
    });
    const workspace = confined(opened, "chosen", confinement, this.services.sandbox);
    workspace.requireGranted();
    await this.refuseOthersFolder(person, workspace.root);
    return workspace;
  }

  private async refuseOthersFolder({ id }: Person, path: string): Promise<void> {
    const { config, db } = this.services;
    const made = join(await realpath(config.WEFT_DATA_DIR), "workspaces");
    if (isInside(path, made) && (await isMadeForOthers(db, id, relative(made, path).split(sep)[0])))
      throw new Refused(
        400,
        "invalid_workspace",
        `The workspace "${path}" is part of Weft's own data folder.`,
      );
  }
}
