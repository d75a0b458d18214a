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
    summary: "List the folders that chats worked in lately",
    reply: z.object({ projects: z.array(project) }),
  },
  async (_, { projects }) => ({ projects: await projects.recent() }),
);

export const getProject = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/project",
    summary: "Read a chat's folder and its git branch",
    params: session,
    reply: z.object({ project }),
  },
  async ({ params }, { projects }) => ({ project: await projects.describe({ sessionId: params.id }) }),
);

const skills = z.object({ skills: z.array(skillInfo) });

export const listSkills = operation(
  {
    method: "GET",
    path: "/api/skills",
    summary: "List the data folder's skills, and with a path, that project's too",
    query: { path: path.optional() },
    reply: skills,
  },
  async ({ query: { path } }, { projects }) => ({
    skills: await projects.skills(path ? { path } : undefined),
  }),
);

export const listSkillsOfChat = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/skills",
    summary: "List the skills that a chat has",
    params: session,
    reply: skills,
  },
  async ({ params }, { projects }) => ({ skills: await projects.skills({ sessionId: params.id }) }),
);

export const listFolders = operation(
  {
    method: "GET",
    path: "/api/folders",
    summary: "List the server's folders, to choose a workspace",
    query: { path: path.default("~"), prefix: path.default("") },
    reply: folderListing,
  },
  ({ query }, { projects }) => projects.folders(query.path, query.prefix),
);

export const findFiles = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/files/find",
    summary: "Find workspace files by a few letters of their path",
    params: session,
    query: { q },
    reply: foundFiles,
  },
  async ({ params, query }, { projects }) => ({
    paths: await projects.findFiles({ sessionId: params.id }, query.q),
  }),
);

export const findFilesInFolder = operation(
  {
    method: "GET",
    path: "/api/folders/find",
    summary: "Find files in a folder that has no chat yet",
    query: { path, q },
    reply: foundFiles,
  },
  async ({ query }, { projects }) => ({ paths: await projects.findFiles({ path: query.path }, query.q) }),
);
