import { reversed } from "@/lib/checkpoints/compare";
import { gapOf } from "@/lib/checkpoints/coverage";
import { unifiedDiff } from "@/lib/checkpoints/describe";
import type { NetChange } from "@/lib/checkpoints/history";
import { lookAt, statOf } from "@/lib/checkpoints/look";
import { mergeStates } from "@/lib/checkpoints/merge";
import type { Objects } from "@/lib/checkpoints/objects";
import type { Change, Tree } from "@/lib/checkpoints/path-states";
import { ancestorsOf, below } from "@/lib/checkpoints/paths";
import { narrowed, planReversal, type Step } from "@/lib/checkpoints/plan";
import { refusalOf } from "@/lib/checkpoints/refusals";
import type { FileDiff, Gap } from "@/lib/protocol/changes";
import { SET_BESIDE } from "@/lib/protocol/choices";
import { notFound } from "@/lib/protocol/errors";
import { LIMITS } from "@/lib/protocol/limits";
import { isInside } from "@/lib/tools/files/workspace";
import { buildOutputIn } from "./build-output";
import { isUnresolved, withBothSides } from "./clashes";
import { type Asked, type Planned, settle } from "./settling";
import { type CopyPlace, readState } from "./state";
import { HASHING, plain, requireFolder, savingAnySize, storedTree, unsavedAs, withChanges } from "./trees";
import { type CopyOfChat, lookAtCopy, lookAtProject } from "./work";

// Each routine plans one transfer, saves all that it will write and overwrite, and writes nothing in either folder.

export function planApply(objects: Objects, copy: CopyOfChat & Asked & { paths?: string[] }): Planned {
  const { base, head, work, stranded } = lookAtCopy(objects, copy);
  const isPrivate = ({ path }: Change): boolean =>
    copy.hidden.some((own) => isInside(below(copy.project, path), own));
  const all = work.filter((change) => !isPrivate(change)).map(asOwn);
  const unknown = copy.paths?.filter((path) => narrowed(all, [path]).length === 0 && !head.has(path)) ?? [];
  if (unknown.length > 0) throw refusalOf("unknown_path", unknown);
  const chosen = copy.paths ? chosenOf(all, copy.paths) : all;
  const wanted = copy.dryRun ? chosen : withContents(objects, copy.root, chosen);
  const unresolved = wanted.flatMap((change) => (isUnresolved(objects, change) ? change.path : []));
  if (!copy.dryRun && unresolved.length > 0) throw refusalOf("unresolved", unresolved);

  // A step that clashes is never taken, so it shows what the chat changed rather than what it would overwrite.
  const own = new Map(wanted.map((change) => [change.path, change]));
  const isOutput = buildOutputIn(objects, copy.project);
  const isBuilt = ({ path, conflict }: Step): boolean =>
    conflict && isOutput(path) && !copy.written.some((written) => written.path === path);
  const planned = stepsTo(objects, copy.project, wanted);
  const steps = planned
    .filter((step) => !isBuilt(step))
    .map((step) =>
      step.conflict || unresolved.includes(step.path) || unresolved.includes(step.path + SET_BESIDE)
        ? { ...step, ...own.get(step.path), conflict: true }
        : step,
    );
  const gaps = [
    ...unsavedAs(head, "unreadable").map((path) => gapOf(path, "unreadable", true)),
    ...work.filter(isPrivate).map(({ path }) => gapOf(path, "private", true)),
    ...stranded.map((path) => ({ ...gapOf(path, "rebuilt", true), reason: STRANDED })),
    ...planned.filter(isBuilt).map(({ path }) => ({ ...gapOf(path, "rebuilt", true), reason: BUILT })),
    ...notCarried(copy.project, head, wanted, steps),
  ];
  return settle(objects, copy, {
    action: "apply",
    steps,
    gaps,
    unresolved,
    base: withChanges(base, wanted),
    applies: (before, record) =>
      [...before, { id: copy.id, record, bases: objects.putRecord({ changes: wanted, gaps: [] }) }].slice(
        -LIMITS.keptApplies,
      ),
  });
}

const BUILT = "It is a build's output, and the project has a newer one of its own.";
const STRANDED = "It lies in a package that the project lacks, or has in another version.";

/** What comes into a folder that was a file takes that change along. */
function chosenOf(all: NetChange[], paths: string[]): NetChange[] {
  const chosen = new Set(narrowed(all, [...paths, ...paths.map((path) => path + SET_BESIDE)]));
  const above = new Set([...chosen].flatMap(({ path }) => ancestorsOf(path)));
  return all.filter(
    (change) =>
      chosen.has(change) ||
      (above.has(change.path) && change.after?.type === "folder" && change.before?.type !== "folder"),
  );
}

/** Repositories and dependencies don't follow a folder that is made, moved or removed. */
function notCarried(project: string, head: Tree, wanted: Change[], steps: Step[]): Gap[] {
  const written = new Set(steps.map(({ path }) => path));
  const isInProject = (path: string): boolean => statOf(below(project, path)) !== undefined;
  const kept = wanted.filter(
    ({ path, before, after }) =>
      before?.type === "folder" && !after && !written.has(path) && isInProject(path),
  );
  const reason =
    "The chat removed it, but in the project it holds more, such as a repository or dependencies.";
  return [
    ...unsavedAs(head, "git").flatMap((path) => (isInProject(path) ? [] : gapOf(path, "git", true))),
    ...kept.map(({ path }) => ({ ...gapOf(path, "rebuilt", true), reason })),
  ];
}

export function planUpdate(objects: Objects, place: CopyPlace & Asked): Planned {
  const news = withContents(objects, place.project, lookAtProject(objects, place));
  const state = readState(place);
  const base = state.status === "none" ? new Map() : storedTree(objects, state.base);
  const project = withChanges(base, news);
  const isOutput = buildOutputIn(objects, place.project);
  const clashing = (news.length > 0 ? stepsTo(objects, place.root, news) : []).filter(
    ({ path, conflict }) => !conflict || !isOutput(path),
  );
  const steps = withBothSides(objects, { root: place.root, base, project }, clashing);
  return settle(objects, place, { action: "update", steps, base: project, mayClash: true });
}

export function planUnapply(
  objects: Objects,
  place: CopyPlace & Asked & { applyId: string; force: boolean },
): Planned {
  const state = readState(place);
  const apply = state.applies.find(({ id }) => id === place.applyId);
  if (!apply) throw notFound(`Apply among this chat's last ${LIMITS.keptApplies}`);
  const changesIn = (hash: string): Change[] =>
    apply.isTakenBack ? [] : (objects.record(hash)?.changes ?? []);
  const base = storedTree(objects, state.base);
  // The base loses what the Apply gave it, so the copy differs from it by that work again.
  const bases = changesIn(apply.bases).map(({ path, before, after }): Change => {
    const now = base.get(path) ?? null;
    const merged = mergeStates(objects, { base: after, ours: now, theirs: before });
    if (merged?.type === "file" && objects.has(merged.hash)) objects.put(objects.read(merged.hash));
    return { path, before: now, after: merged === undefined ? before : merged };
  });
  return settle(objects, place, {
    action: "unapply",
    steps: stepsTo(objects, place.project, changesIn(apply.record).map(reversed)),
    base: withChanges(base, bases),
    mayClash: place.force,
    applies: (before) =>
      before.map((other) => (other.id === apply.id ? { ...other, isTakenBack: true } : other)),
  });
}

/** The chat's unapplied change to one file. */
export function diffOfWork(objects: Objects, copy: CopyOfChat & { path: string }): FileDiff {
  const change = lookAtCopy(objects, copy).work.find(({ path }) => path.toWellFormed() === copy.path);
  if (!change) throw notFound("unapplied file");
  return unifiedDiff(objects, change, { whole: true });
}

function asOwn(change: Change): NetChange {
  return { ...change, isShared: false };
}

/** Merging a change into a folder is taking back its opposite. */
function stepsTo(objects: Objects, root: string, changes: Change[]): Step[] {
  requireFolder(root);
  return planReversal(objects, root, changes.map(reversed).map(asOwn), HASHING).steps;
}

/** Saves the new contents that only the folder has. A file that has changed since its scan counts as it is now. */
function withContents(objects: Objects, root: string, changes: Change[]): Change[] {
  const missing = changes.flatMap(({ path, after }) =>
    after?.type === "file" && !objects.has(after.hash) ? path : [],
  );
  const found = lookAt(root, missing, savingAnySize(objects));
  const unsaved = missing.filter((path) => found.get(path)?.type !== "file");
  if (unsaved.length > 0) throw refusalOf("unsendable", unsaved);
  const isRead = new Set(missing);
  return changes.map((change) =>
    isRead.has(change.path) ? { ...change, after: plain(found.get(change.path)) } : change,
  );
}
