import {
  adopt,
  adoptFork,
  drop,
  inspect,
  listMissing,
  noteBranched,
  noteInherited,
  reopen,
  restore,
} from "./making";
import { diffOfWork, planApply, planUnapply, planUpdate } from "./planning";
import { transfer } from "./transferring";
import { countBehind, survey } from "./work";

/** Each works with one copy's own store, and counts on the caller to hold that copy's lock. */
export const ROUTINES = {
  inspect,
  adopt,
  adoptFork,
  survey,
  countBehind,
  drop,
  listMissing,
  restore,
  reopen,
  planApply,
  planUpdate,
  planUnapply,
  diffOfWork,
  transfer,
  noteBranched,
  noteInherited,
};

export type Routines = typeof ROUTINES;
