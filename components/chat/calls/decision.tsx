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
