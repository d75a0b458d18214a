import type { ReactNode } from "react";
import type { Verdict } from "@/lib/protocol/messages";
import { useOthersName } from "../use-access";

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
