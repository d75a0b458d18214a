import { create } from "zustand";
import type { SessionInfo } from "@/lib/protocol/resources";
import { recall, remember } from "./preferences";

// A list has the version of a chat that was prompted last. This browser remembers when another was chosen.

type Version = Pick<SessionInfo, "id" | "title">;

/** Raised with each choice, for the rows to read theirs again. */
export const useVersionChoices = create(() => 0);

const keyOf = ({ family_id }: SessionInfo): string => `version:${family_id}`;

export function chooseVersion(row: SessionInfo, { id, title }: Version): void {
  const choice = [row.updated_at, row.title, id, title];
  remember(keyOf(row), id === row.id ? "" : JSON.stringify(choice));
  useVersionChoices.setState((count) => count + 1);
}

/** The version that a row leads to. A later prompt ends a choice, and a version at work goes before it. */
export function versionOf(row: SessionInfo): Version {
  const [promptedAt, rowTitle, id, title] = JSON.parse(recall(keyOf(row)) || "[]");
  if (promptedAt !== row.updated_at || row.state !== "idle") return row;
  // A rename holds for all versions.
  return { id, title: rowTitle === row.title ? title : row.title };
}
