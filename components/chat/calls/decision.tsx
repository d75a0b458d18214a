import type { ReactNode } from "react";
import type { Verdict } from "@/lib/protocol/messages";
import { useOthersName } from "../use-access";

const DECIDERS = { user: "you", mode: "the approval mode", rule: "a rule", engine: "Weft" };

export function Decision({ verdict, isQuestion }: { verdict: Verdict; isQuestion?: boolean }): ReactNode {
  const name = useOthersName(verdict.user);
  const done =
    verdict.decision === "deny"
      ? isQuestion
        ? "Skipped"
        : "Denied"
      : verdict.answer
        ? "Answered"
        : "Allowed";
  return (
    <p className="px-3 py-2 text-muted text-xs">
      {done} by <bdi>{(verdict.by === "user" && name) || DECIDERS[verdict.by]}</bdi>
      {verdict.decision === "allow" && verdict.reason && (
        <>
          : <bdi className="whitespace-pre-wrap wrap-anywhere">{verdict.reason}</bdi>
        </>
      )}
    </p>
  );
}

/** On a call's line, only what someone else decided is worth the space. */
export function Decider({ verdict }: { verdict: Verdict }): ReactNode {
  const name = useOthersName(verdict.user);
  if (verdict.by !== "user" || !name) return null;
  return (
    <span className="max-w-[30%] shrink-0 truncate text-muted text-xs max-sm:hidden">
      {verdict.decision === "allow" && (verdict.answer ? "Answered " : "Allowed ")}by <bdi>{name}</bdi>
    </span>
  );
}
