import { saveAfter, saveBefore, summarise, survey } from "./record-jobs";
import { apply, diff, prepare, review, total } from "./review-jobs";
import { runningSizes, sweep } from "./sweep";

/** All that a thread can be asked to do. Each job takes the store's objects and one plain value. */
export const JOBS = {
  survey,
  saveBefore,
  saveAfter,
  summarise,
  review,
  total,
  diff,
  prepare,
  apply,
  runningSizes,
  sweep,
};

export type Jobs = typeof JOBS;

export interface JobRequest {
  folder: string;
  name: keyof Jobs;
  input: unknown;
}

export type JobReply<Result> =
  { result: Result; addedBytes: number } | { error: string; code: string | undefined };
