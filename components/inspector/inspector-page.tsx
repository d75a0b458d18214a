"use client";

import { ArrowLeft, CircleAlert, CircleCheck, RefreshCw } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useEffect, useMemo, useState } from "react";
import { address, api, send } from "@/lib/client/api";
import { describeError } from "@/lib/common/text";
import { isRefused } from "@/lib/protocol/errors";
import type { OmniMessage } from "@/lib/protocol/messages";
import { checkOrder, checkTrace, type Violation } from "@/lib/trace/order-checker";
import { splitTasks, taskLabels } from "@/lib/view/timeline";
import { NotFound } from "../shell/not-found";
import { PageHeader } from "../shell/page-header";
import { buttonStyle, IconButton } from "../ui/button";
import { Select } from "../ui/fields";
import { Empty, Loading } from "../ui/states";
import { Detail } from "./detail";
import { Lanes } from "./lanes";
import { StreamList } from "./stream-list";

interface Inspected {
  messages: OmniMessage[];
  violations: Violation[];
}

async function inspect(id: string): Promise<Inspected> {
  const { messages, state } = await api("GET", "/api/sessions/{id}/messages", { id });
  const lines = (await (await send("GET", address("/api/sessions/{id}/trace", { id }))).text())
    .split("\n")
    .filter(Boolean);
  const trace = lines.map((line): OmniMessage => JSON.parse(line));
  // The Trace was read later, so it may go on past the history.
  const lastId = messages.findLast(({ origin }) => !origin)?.id;
  const covered = trace.slice(0, trace.findIndex((message) => message.id === lastId) + 1);
  return {
    messages,
    violations: [...checkOrder(messages, { running: state !== "idle" }), ...checkTrace(covered, messages)],
  };
}

export function InspectorPage({ id }: { id: string }): ReactNode {
  const [loaded, setLoaded] = useState<Inspected | { error: unknown }>();
  const load = useMemo(
    () => () => void inspect(id).then(setLoaded, (error: unknown) => setLoaded({ error })),
    [id],
  );
  useEffect(load, [load]);
  return (
    <>
      <PageHeader title="Trace inspector">
        <IconButton icon={RefreshCw} label="Read again" onClick={load} />
        <Link href={`/chat/${id}`} prefetch={false} className={buttonStyle("quiet")}>
          <ArrowLeft size={15} /> Chat
        </Link>
      </PageHeader>
      {!loaded ? (
        <Loading what="the Trace" />
      ) : "error" in loaded ? (
        <Failure error={loaded.error} />
      ) : (
        <Inspector id={id} {...loaded} />
      )}
    </>
  );
}

function Failure({ error }: { error: unknown }): ReactNode {
  if (isRefused(error) && error.status === 404) return <NotFound title="There is no such chat" />;
  return <Empty title="The Trace can't be loaded" text={describeError(error)} />;
}

function Inspector({ id, messages, violations }: Inspected & { id: string }): ReactNode {
  const tasks = useMemo(() => splitTasks(messages), [messages]);
  const labels = useMemo(() => taskLabels(tasks), [tasks]);
  const [chosenId, choose] = useChosenMessage();
  const task = tasks.find((members) => members.some((message) => message.id === chosenId)) ?? tasks.at(-1);
  if (!task) return <Empty title="The Trace is empty" text="It begins with the chat's first prompt." />;
  const selected = task.find((message) => message.id === chosenId) ?? lastRequestOf(task);

  return (
    <div className="relative flex-1 overflow-y-auto">
      <div className="mx-auto max-w-6xl space-y-5 px-4 pb-8 md:px-5">
        <div className="flex flex-wrap items-center justify-between gap-3 pt-1">
          <Verdict violations={violations} count={messages.length} />
          <Select
            aria-label="Task"
            className="sm:max-w-sm"
            value={tasks.indexOf(task)}
            onChange={(event) => choose(lastRequestOf(tasks[Number(event.target.value)] ?? [])?.id)}
          >
            {tasks.map((members, index) => (
              <option key={members[0]?.id} value={index}>
                {labels[index]}
              </option>
            ))}
          </Select>
        </div>
        <Lanes messages={task} selectedId={selected?.id} onSelect={choose} />
        <div className="grid gap-5 lg:grid-cols-2">
          <StreamList messages={task} selectedId={selected?.id} onSelect={choose} />
          {selected && <Detail key={selected.id} rootId={id} message={selected} />}
        </div>
      </div>
    </div>
  );
}

/** A task that made no request has its first message instead. */
function lastRequestOf(task: OmniMessage[]): OmniMessage | undefined {
  return task.findLast(({ payload, origin }) => payload.type === "request_begin" && !origin) ?? task[0];
}

/** The choice is kept in the address as `?message=`, for a reload and for a link. Its task follows from it. */
function useChosenMessage(): [string | undefined, (id: string | undefined) => void] {
  const [chosenId, setChosenId] = useState(
    () => new URLSearchParams(location.search).get("message") ?? undefined,
  );
  function choose(message: string | undefined): void {
    setChosenId(message);
    // Safari throws after 100 changes in a few seconds, which a held arrow key reaches.
    try {
      if (message) history.replaceState(history.state, "", `?${new URLSearchParams({ message })}`);
    } catch {}
  }
  return [chosenId, choose];
}

function Verdict({ violations, count }: { violations: Violation[]; count: number }): ReactNode {
  if (violations.length === 0) {
    return (
      <p role="status" className="flex items-center gap-2 text-sm">
        <CircleCheck size={16} className="shrink-0 text-accent" /> Order check passed: {count} stored messages
        break no guarantee.
      </p>
    );
  }
  return (
    <ul role="alert" className="text-danger text-sm">
      {violations.slice(0, 20).map(({ guarantee, index, problem }) => (
        <li key={`${index} ${problem}`} className="flex items-center gap-2">
          <CircleAlert size={16} className="shrink-0" /> {guarantee} is broken at message {index + 1}:{" "}
          {problem}
        </li>
      ))}
    </ul>
  );
}
