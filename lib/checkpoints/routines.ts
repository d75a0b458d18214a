import { saveAfter, saveBefore, summarise, survey } from "./recording";
import { apply, prepare } from "./reversing";
import { diff, review, total } from "./reviewing";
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
  prepare,
  apply,
  listSteps,
  rewind,
  runningSizes,
  sweep,
};

export type Routines = typeof ROUTINES;
