import { planEdit, planHunkUndo } from "./editing";
import { saveAfter, saveBefore, summarise, survey } from "./recording";
import { apply, prepare } from "./reversing";
import { contents, diff, review, total } from "./reviewing";
import { listSteps, rewind } from "./rewinding";
import { runningSizes, sweep } from "./sweep";

export const ROUTINES = {
  survey,
  saveBefore,
  saveAfter,
  summarise,
  review,
  total,
  diff,
  contents,
  planEdit,
  planHunkUndo,
  prepare,
  apply,
  listSteps,
  rewind,
  runningSizes,
  sweep,
};

export type Routines = typeof ROUTINES;
