import { create } from "zustand";
import type { OwnAccount } from "@/lib/protocol/people";
import type {
  PendingApproval,
  PresetInfo,
  ProviderInfo,
  SessionInfo,
  SessionPage,
  SettingsInfo,
} from "@/lib/protocol/resources";
import { api } from "./api";
import { coalesced } from "./coalesce";
import { Connection } from "./connection";
import { onOtherPerson, personId } from "./person";

const PAGE = 50;
const MAX_PAGE = 500;

export interface AppState {
  online: boolean;
  /** Each is `undefined` until it has loaded. */
  sessions?: SessionInfo[];
  approvals?: PendingApproval[];
  setup?: { providers: ProviderInfo[]; presets: PresetInfo[] } & SettingsInfo;
  me?: OwnAccount;
  hasOlderSessions: boolean;
  isSigningOut?: boolean;
  /** The id of the open chat, whose row in the list may be another of its versions. */
  openChatId?: string;
  /** The last failure of an action that has no place of its own to show it. */
  problem?: string;
}

/** What all pages share. It is read again whenever the stream says that it changed. */
export const useApp = create<AppState>(() => ({ online: true, hasOlderSessions: false }));

export function clearProblem(): void {
  if (useApp.getState().problem) useApp.setState({ problem: undefined });
}

let wantedSessions = PAGE;

const refreshLists = coalesced(async () => {
  const [{ approvals }, list] = await Promise.all([api("GET", "/api/approvals"), readSessions()]);
  useApp.setState({ approvals, ...list });
});

async function readSessions(): Promise<Pick<AppState, "sessions" | "hasOlderSessions">> {
  const sessions: SessionInfo[] = [];
  let before: string | null = "";
  while (before !== null && sessions.length < wantedSessions) {
    const limit = Math.min(wantedSessions - sessions.length, MAX_PAGE);
    const page: SessionPage = await api("GET", "/api/sessions", { query: { limit, before } });
    sessions.push(...page.sessions);
    before = page.before;
  }
  return { sessions, hasOlderSessions: before !== null };
}

export function loadOlderSessions(): void {
  wantedSessions += PAGE;
  refreshLists();
}

const refreshSetup = coalesced(async () => {
  const [me, providers, settings] = await Promise.all([
    api("GET", "/api/me"),
    api("GET", "/api/providers"),
    api("GET", "/api/settings"),
  ]);
  // Someone else has signed in from another tab.
  if (me.user.id !== personId()) location.reload();
  useApp.setState({ me, setup: { ...providers, ...settings } });
});

const changeListeners = new Set<(sessionId: string | null) => void>();

/** `null` means that anything may have changed. */
export function onChange(listener: (sessionId: string | null) => void): () => void {
  changeListeners.add(listener);
  return () => changeListeners.delete(listener);
}

let connection: Connection | undefined;

/** This tab's connection, opened on first use. */
export function connect(): Connection {
  if (connection) return connection;
  connection = new Connection({
    onStatus(online): void {
      if (useApp.getState().online !== online) useApp.setState({ online, problem: undefined });
    },
    onSignedOut(): void {
      if (!useApp.getState().isSigningOut) location.reload();
    },
    onChange(sessionId): void {
      refreshLists();
      if (sessionId === null) refreshSetup();
      for (const listener of changeListeners) listener(sessionId);
    },
  });
  refreshLists();
  refreshSetup();
  onOtherPerson(refreshSetup);
  return connection;
}
