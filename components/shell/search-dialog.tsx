import { useRouter } from "next/navigation";
import { type KeyboardEvent, type ReactNode, useId, useState } from "react";
import { url } from "@/lib/client/api";
import type { SessionInfo, SessionPage } from "@/lib/protocol/resources";
import { Dialog } from "../ui/dialog";
import { Input } from "../ui/fields";
import { ErrorText } from "../ui/states";
import { useFetched } from "../ui/use-fetched";
import { closeOverlay } from "./overlay";
import { useJump } from "./search-hit";

export function SearchDialog(): ReactNode {
  const router = useRouter();
  const listId = useId();
  const [query, setQuery] = useState("");
  const [active, setActive] = useState(0);
  const { data, error, stale } = useFetched<SessionPage>(url`/api/sessions?limit=30&q=${query}`);
  const results = data?.sessions ?? [];

  function open({ id, match }: SessionInfo): void {
    closeOverlay();
    useJump.setState({ target: match && { sessionId: id, messageId: match.message_id, query } });
    router.push(`/chat/${id}`);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const step = event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : 0;
    const chosen = results[active];
    if (event.key === "Enter" && chosen && !stale) open(chosen);
    if (step === 0 || results.length === 0) return;
    event.preventDefault();
    const next = (active + step + results.length) % results.length;
    setActive(next);
    document.getElementById(`${listId}-${next}`)?.scrollIntoView({ block: "nearest" });
  }

  return (
    <Dialog title="Search" bare onClose={closeOverlay}>
      <div className="border-b p-3">
        <Input
          role="combobox"
          aria-label="Search chats"
          aria-expanded={results.length > 0}
          aria-controls={listId}
          aria-activedescendant={results[active] && `${listId}-${active}`}
          placeholder="Search titles and messages"
          maxLength={500}
          value={query}
          onKeyDown={onKeyDown}
          onChange={(event) => {
            setQuery(event.target.value);
            setActive(0);
          }}
        />
      </div>
      <div
        id={listId}
        role="listbox"
        aria-label="Results"
        aria-busy={stale}
        hidden={results.length === 0}
        className="overflow-y-auto p-2"
      >
        {results.map((session, index) => (
          <button
            key={session.id}
            id={`${listId}-${index}`}
            type="button"
            role="option"
            tabIndex={-1}
            aria-selected={index === active}
            onClick={() => open(session)}
            className="block w-full rounded-lg px-3 py-2 text-left text-sm hover:bg-tint aria-selected:bg-tint touch:min-h-11"
          >
            <span className="block truncate font-medium">{session.title}</span>
            {session.match && (
              <span className="line-clamp-2 text-muted wrap-anywhere">{session.match.excerpt}</span>
            )}
          </button>
        ))}
      </div>
      {results.length === 0 && (
        <div role="status" className="p-8 text-center text-muted text-sm">
          {error ? <ErrorText>{error}</ErrorText> : data ? "No chat matches." : "Searching…"}
        </div>
      )}
    </Dialog>
  );
}
