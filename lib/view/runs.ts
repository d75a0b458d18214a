import { callState } from "./selectors";
import type { Block, CallPart, Part, TurnBlock } from "./types";

const FEWEST_CALLS = 3;

/** Calls that fold into one line, with the thinking that led to them. */
export interface Run {
  partIds: string[];
  calls: CallPart[];
}

const known = new WeakMap<Block[], Map<string, Run>>();

/** The run of each part that is in one, by the part's id. Subagents' runs are among them. */
export function runsOf(blocks: Block[]): Map<string, Run> {
  const runs = known.get(blocks) ?? findRuns(blocks);
  known.set(blocks, runs);
  return runs;
}

function findRuns(blocks: Block[]): Map<string, Run> {
  const runs = new Map<string, Run>();
  let parts: Part[] = [];
  function endRun(): void {
    if (parts.length === 0) return;
    const calls = parts.filter((part) => part.type === "call");
    const partIds = parts
      .slice(0, parts.findLastIndex(({ type }) => type === "call") + 1)
      .map(({ id }) => id);
    const run = { partIds, calls };
    if (calls.length >= FEWEST_CALLS) for (const id of partIds) runs.set(id, run);
    parts = [];
  }

  for (const block of blocks) {
    if (block.type !== "turn" || hasNote(block)) endRun();
    if (block.type !== "turn") continue;
    for (const part of block.parts) {
      if (folds(part)) parts.push(part);
      else endRun();
      if (part.type === "call" && part.child)
        for (const [id, run] of runsOf(part.child.blocks)) runs.set(id, run);
    }
    if (hasNote(block)) endRun();
  }
  endRun();
  return runs;
}

function hasNote({ notices, end }: TurnBlock): boolean {
  return Boolean(notices || (end && (end.status !== "completed" || end.finish_reason === "length")));
}

/** What a person needs to see stays out: words, subagents, changes, pictures, answers, and calls that are open or went wrong. */
function folds(part: Part): boolean {
  if (part.type === "call")
    return (
      callState(part, false) === "done" &&
      !(part.changed || part.child || part.images || part.verdict?.answer)
    );
  return part.status !== "streaming" && (part.type === "thinking" || !/\S/.test(part.content));
}

/** The ids of the part that shows a message and of the calls around it, outermost first. */
export function pathTo(blocks: Block[], messageId: string): string[] {
  for (const part of blocks.flatMap((block) => (block.type === "turn" ? block.parts : []))) {
    if (part.id === messageId || (part.type === "call" && part.ending?.id === messageId)) return [part.id];
    const below = part.type === "call" && part.child ? pathTo(part.child.blocks, messageId) : [];
    if (below.length > 0) return [part.id, ...below];
  }
  return [];
}
