import { type ReactNode, useEffect, useState } from "react";
import { describeError } from "@/lib/common/text";
import type { Gap, Reversed } from "@/lib/protocol/changes";
import { isRefused } from "@/lib/protocol/errors";
import { plural, someOf } from "@/lib/view/format";
import { Revealed } from "../../tools/revealed";
import { Button } from "../../ui/button";
import { Dialog } from "../../ui/dialog";
import { Badge, ErrorText, Loading, Scrollable } from "../../ui/states";
import { useAction } from "../../ui/use-action";
import { PlainDiff } from "./plain-diff";

const EFFECTS = { added: "comes back", modified: "is put back", deleted: "is removed" };

type Preview = Pick<Reversed, "changes" | "total" | "not_covered" | "unfinished">;

export interface ReversalProps {
  ask(options: { dry_run?: boolean; force?: boolean; paths?: string[] }): Promise<Preview>;
  /** `ask` takes `paths`, so the files without a conflict can go ahead alone. */
  takesPaths?: boolean;
  title: string;
  text: string;
  /** The label of the button that does it. */
  verb: string;
  /** Ends the sentence "The same lines of 2 files also changed". */
  overwrites: string;
  /** Offers to go on without it. */
  onSkip?(): Promise<void>;
  /** Comes first, whichever way the person chooses to go on. */
  onAgreed?(): Promise<void>;
  onDone?(): Promise<void>;
  onClose(): void;
}

/** Shows what an undo, a redo or an Unapply would change, and then does it. */
export function ReversalDialog({
  ask,
  takesPaths,
  overwrites,
  title,
  text,
  verb,
  onSkip,
  onAgreed,
  onDone,
  onClose,
}: ReversalProps): ReactNode {
  const [preview, setPreview] = useState<Preview | string>();
  const { run, busy, error } = useAction();
  const look = (): Promise<void> =>
    ask({ dry_run: true }).then(setPreview, (failure) => setPreview(describeError(failure)));
  // biome-ignore lint/correctness/useExhaustiveDependencies: a dialog is about one thing for as long as it is open
  useEffect(() => void look(), []);

  const {
    changes = [],
    total = 0,
    not_covered = [],
    unfinished,
  } = typeof preview === "object" ? preview : {};
  const conflicts = changes.filter(({ conflict }) => conflict);
  const others = changes.flatMap(({ path, conflict }) => (conflict ? [] : path));
  async function reverse(options: { force?: boolean; paths?: string[] }): Promise<void> {
    await onAgreed?.();
    // The preview is made again, so that no more is done than the person has seen, whatever happened while they looked.
    const now = await ask({ dry_run: true });
    if (JSON.stringify([now.changes, now.not_covered]) !== JSON.stringify([changes, not_covered]))
      return setPreview(now);
    try {
      await ask(options);
    } catch (failure) {
      if (isRefused(failure) && failure.code === "conflict") return look();
      throw failure;
    }
    await onDone?.();
    onClose();
  }

  return (
    <Dialog title={title} place={conflicts.length > 0 ? "wide" : "center"} onClose={onClose}>
      <div className="space-y-3 text-sm">
        {!preview && <Loading what="what would change" />}
        {total > 0 && <p>{text}</p>}
        {typeof preview === "object" && total === 0 && !unfinished && (
          <p>{not_covered.length > 0 ? "Nothing can be put back." : "The files are already as they were."}</p>
        )}
        {unfinished && <p>A call is still running. Going on stops it, and then shows what it has changed.</p>}
        {total > 0 && (
          <Scrollable label="What will change" className="max-h-[48dvh] rounded-lg border">
            <ul className="divide-y">
              {changes.slice(0, 500).map((change) => (
                <li key={change.path} className="flex flex-wrap items-center gap-x-2 gap-y-1 px-3 py-1.5">
                  <span className="min-w-0 flex-1 font-mono text-[12.5px] wrap-anywhere">
                    <Revealed text={change.path} />
                  </span>
                  {change.conflict && <Badge tone="text-warn">conflict</Badge>}
                  {change.merged && <Badge>keeps other changes</Badge>}
                  <span className="shrink-0 text-muted text-xs">{EFFECTS[change.status]}</span>
                  {change.clash && (
                    <div className="w-full space-y-1 pb-1">
                      <p className="text-muted text-xs">Red is there now, and green would take its place.</p>
                      <PlainDiff path={change.path} diff={{ diff: change.clash, truncated: false }} />
                    </div>
                  )}
                </li>
              ))}
              {total > 500 && <li className="px-3 py-1.5 text-muted">and {total - 500} more</li>}
            </ul>
          </Scrollable>
        )}
        <NotCovered gaps={not_covered} />
        {conflicts.length > 0 && (
          <p className="text-warn">
            The same lines of {plural(conflicts.length, "file")} also changed {overwrites}
          </p>
        )}
        <ErrorText>{typeof preview === "string" ? preview : error}</ErrorText>
        <div className="flex flex-wrap justify-end gap-2">
          <Button onClick={onClose}>Cancel</Button>
          {onSkip && (
            <Button
              disabled={busy}
              onClick={() =>
                run(async () => {
                  await onAgreed?.();
                  await onSkip();
                  onClose();
                })
              }
            >
              Keep the files
            </Button>
          )}
          {takesPaths && conflicts.length > 0 && others.length > 0 && (
            <Button variant="primary" disabled={busy} onClick={() => run(() => reverse({ paths: others }))}>
              {verb} the other {others.length > 1 ? `${others.length} files` : "file"}
            </Button>
          )}
          <Button
            variant={conflicts.length > 0 ? "danger" : "primary"}
            disabled={busy || typeof preview !== "object"}
            onClick={() => run(() => reverse({ force: conflicts.length > 0 }))}
          >
            {conflicts.length > 0 ? `${verb} anyway` : verb}
          </Button>
        </div>
      </div>
    </Dialog>
  );
}

const NOT_COVERED: Record<"only_copy" | "in_use" | "unsaved", string> = {
  unsaved: "This can't put back what wasn't saved:",
  only_copy: "These stay, since they may be the only copy of it:",
  in_use: "First close the program that has these open:",
};
const NAMED = 10;

function NotCovered({ gaps }: { gaps: Gap[] }): ReactNode {
  return Object.entries(NOT_COVERED).map(([kind, text]) => {
    const paths = gaps
      .filter(({ code }) => (code in NOT_COVERED ? code : "unsaved") === kind)
      .map(({ path }) => (path === "." ? "the changes of some commands" : path));
    return (
      paths.length > 0 && (
        <p key={kind} className="text-warn wrap-anywhere">
          {text} <Revealed text={someOf(paths, NAMED)} />.
        </p>
      )
    );
  });
}
