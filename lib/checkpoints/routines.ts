import { saveAfter, saveBefore, summarise, survey } from "./recording";
import { apply, diff, prepare, review, total } from "./reviewing";
import { runningSizes, sweep } from "./sweep";

/** All that a thread can be asked to do. Each routine takes the store's objects and one plain value. */
export const ROUTINES = {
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

export type Routines = typeof ROUTINES;

export interface RoutineRequest {
  folder: string;
  name: keyof Routines;
  input: unknown;
}

export type RoutineReply<Result> =
  { result: Result; addedBytes: number } | { error: string; code: string | undefined };
