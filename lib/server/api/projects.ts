import { z } from "zod";
import { path } from "@/lib/protocol/requests";
import { folderListing, foundFiles, project, skillInfo } from "@/lib/protocol/resources";
import { session } from "./fields";
import { operation } from "./operation";

const q = z.string().max(500).default("");

export const listProjects = operation(
  {
    method: "GET",
    path: "/api/projects",
    access: "signed_in",
    summary: "List the folders that chats worked in lately",
    reply: z.object({ projects: z.array(project) }),
  },
  async ({ person }, { projects }) => ({ projects: await projects.recent(person) }),
);

export const getProject = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/project",
    access: "viewers",
    inWorkspace: true,
    withoutContents: true,
    summary: "Read a chat's folder and its git branch",
    params: session,
    reply: z.object({ project }),
  },
  async ({ workspace }, { projects }) => ({ project: await projects.describe(workspace) }),
);

const skills = z.object({ skills: z.array(skillInfo) });

export const listSkills = operation(
  {
    method: "GET",
    path: "/api/skills",
    access: "signed_in",
    summary: "List the data folder's skills, and with a path, that project's too",
    query: { path: path.optional() },
    reply: skills,
  },
  async ({ person, query: { path } }, { access, projects }) => ({
    skills: await projects.skills(person, path ? await access.folderFor(person, path) : undefined),
  }),
);

export const listSkillsOfChat = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/skills",
    access: "viewers",
    inWorkspace: true,
    withoutContents: true,
    summary: "List the skills that a chat has",
    params: session,
    reply: skills,
  },
  async ({ person, workspace }, { projects }) => ({ skills: await projects.skills(person, workspace) }),
);

export const listFolders = operation(
  {
    method: "GET",
    path: "/api/folders",
    access: "signed_in",
    summary:
      "List the server's folders, to choose a workspace. For a member, `~` lists those that were granted.",
    query: { path: path.default("~"), prefix: path.default("") },
    reply: folderListing,
  },
  ({ person, query }, { projects }) => projects.folders(person, query.path, query.prefix),
);

export const findFiles = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/files/find",
    access: "viewers",
    inWorkspace: true,
    onDisk: true,
    summary: "Find workspace files by a few letters of their path",
    params: session,
    query: { q },
    reply: foundFiles,
  },
  async ({ workspace, query }, { projects }) => ({ paths: await projects.findFiles(workspace, query.q) }),
);

export const findFilesInFolder = operation(
  {
    method: "GET",
    path: "/api/folders/find",
    access: "signed_in",
    summary: "Find files in a folder that has no chat yet",
    query: { path, q },
    reply: foundFiles,
  },
  async ({ person, query }, { access, projects }) => ({
    paths: await projects.findFiles(await access.folderFor(person, query.path), query.q),
  }),
);
