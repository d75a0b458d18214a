import { listSkillsOfChat } from "@/lib/server/api/projects";
import { route } from "@/lib/server/api/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(listSkillsOfChat);
