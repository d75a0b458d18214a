import { listJobs } from "@/lib/server/api/jobs";
import { route } from "@/lib/server/api/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route(listJobs);
