import { type ReactNode, useState } from "react";
import { type Address, address } from "@/lib/client/api";
import type { OmniMessage } from "@/lib/protocol/messages";
import type { RebuiltRequest } from "@/lib/protocol/resources";
import { CODE } from "../tools/revealed";
import { Button } from "../ui/button";
import { ErrorText, Loading, Scrollable } from "../ui/states";
import { useFetched } from "../ui/use-fetched";
import { CallTag } from "./stream-list";

const VIEWS = ["Context", "Request body", "JSON"] as const;
type View = (typeof VIEWS)[number];

export function Detail({ rootId, message }: { rootId: string; message: OmniMessage }): ReactNode {
  const isRequest = message.payload.type === "request_begin" || message.payload.type === "compaction_begin";
  const [view, setView] = useState<View>(isRequest ? "Context" : "JSON");
  return (
    <section aria-label="Detail" className="min-w-0">
      <div className="flex min-h-10 flex-wrap items-center gap-1">
        <h2 className="mr-auto font-semibold text-sm">
          {isRequest ? "Context order: what the model got" : "The message"}
        </h2>
        {isRequest &&
          VIEWS.map((name) => (
            <Button
              key={name}
              variant="quiet"
              aria-pressed={name === view}
              onClick={() => setView(name)}
              className="px-2! text-xs! aria-pressed:bg-tint aria-pressed:text-ink"
            >
              {name}
            </Button>
          ))}
      </div>
      <Scrollable label={view} className="max-h-[65dvh] rounded-xl border p-3">
        {view === "JSON" ? (
          <Json value={message} />
        ) : (
          <Request
            path={address("/api/sessions/{id}/requests/{message_id}", {
              id: message.origin?.at(-1) ?? rootId,
              message_id: message.id,
            })}
            view={view}
          />
        )}
      </Scrollable>
    </section>
  );
}

function Json({ value }: { value: unknown }): ReactNode {
  return <pre className={CODE}>{JSON.stringify(value, null, 2)}</pre>;
}

function Request({ path, view }: { path: Address<RebuiltRequest>; view: View }): ReactNode {
  const { data, error } = useFetched(path);
  if (!data) return error ? <ErrorText>{error}</ErrorText> : <Loading what="the request" />;
  if (view === "Request body") {
    return data.body ? (
      <>
        <p className="pb-2 text-muted text-xs">
          Rebuilt from the Trace with today's provider settings. If those have changed, what was sent
          differed.
        </p>
        <Json value={data.body} />
      </>
    ) : (
      <p className="text-muted text-sm">
        There is no wire format: this was the demo, or the provider is gone.
      </p>
    );
  }
  const summary = "rounded py-1 font-medium touch:py-3.5";
  return (
    <div className="space-y-2 text-xs">
      <details>
        <summary className={summary}>System prompt</summary>
        <pre className={CODE}>{data.system_prompt}</pre>
      </details>
      <details>
        <summary className={summary}>Tools ({data.tools.length})</summary>
        <Json value={data.tools} />
      </details>
      <ol className="space-y-2">
        {data.context.map(({ role, kind, text, tool_call_id }, position) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a past request never changes
          <li key={position} className="border-t pt-2">
            <p className="flex items-center gap-2 pb-1">
              <span className="font-medium">{role}</span> <span className="font-mono text-muted">{kind}</span>
              {tool_call_id && <CallTag id={tool_call_id} />}
            </p>
            <pre className={CODE}>{text}</pre>
          </li>
        ))}
      </ol>
    </div>
  );
}
