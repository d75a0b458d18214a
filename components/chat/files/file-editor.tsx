import { type ReactNode, useEffect, useRef, useState } from "react";
import { api } from "@/lib/client/api";
import { parseObject } from "@/lib/common/json";
import { errorCode } from "@/lib/common/text";
import { Button } from "../../ui/button";
import { confirmDiscard } from "../../ui/confirm";
import { ErrorText } from "../../ui/states";
import { useAction } from "../../ui/use-action";
import { useKeptText } from "../../ui/use-kept-text";
import { useChat, useChatState } from "../chat-context";
import { useChatKey } from "../use-chat-key";

interface Edit {
  text: string;
  /** Of the file that it began from. */
  hash: string;
  isTyped?: boolean;
}

/** An unsaved edit outlasts the panel and a reload. */
export function useKeptEdit(path: string): { kept?: Edit; keep(edit: Edit | undefined): void } {
  const [stored, store] = useKeptText(`edit:${useChatKey()}:${path}`);
  const { text, hash, isTyped } = parseObject(stored ?? "") ?? {};
  return {
    kept: typeof text === "string" ? { text, hash: String(hash), isTyped: isTyped === true } : undefined,
    keep: (edit) => store(edit && JSON.stringify(edit)),
  };
}

interface FileEditorProps {
  path: string;
  edit: Edit;
  onChange(edit: Edit | undefined): void;
  onSaved(): Promise<void>;
}

export function FileEditor({ path, edit, onChange, onSaved }: FileEditorProps): ReactNode {
  const { id } = useChat();
  const isIdle = useChatState(({ view }) => view.state === "idle");
  const { run, busy, error } = useAction();
  const [isOutdated, setOutdated] = useState(false);
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    box.current?.setSelectionRange(0, 0);
    box.current?.focus();
  }, []);

  async function save(hash: string): Promise<void> {
    try {
      // The box has only line feeds, and the server gives each line its own ending again.
      await api("PUT", "/api/sessions/{id}/files/content", {
        id,
        body: { path, content: box.current?.value ?? edit.text, hash },
      });
    } catch (failure) {
      setOutdated(errorCode(failure) === "file_changed");
      throw failure;
    }
    await onSaved();
    onChange(undefined);
  }
  async function overwrite(): Promise<void> {
    const now = await api("GET", "/api/sessions/{id}/files/preview", { id, query: { path } });
    await save((now.type === "text" && now.hash) || edit.hash);
  }
  async function cancel(): Promise<void> {
    if (!edit.isTyped || (await confirmDiscard())) onChange(undefined);
  }
  return (
    <>
      <textarea
        ref={box}
        aria-label={`Content of ${path}`}
        wrap="off"
        spellCheck={false}
        autoCapitalize="off"
        readOnly={busy}
        value={edit.text}
        onChange={({ target }) => onChange({ ...edit, text: target.value, isTyped: true })}
        onKeyDown={(event) => {
          if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
          event.preventDefault();
          void run(() => save(edit.hash));
        }}
        className="min-h-40 flex-1 resize-none rounded-lg border bg-panel p-2 font-mono text-[12.5px] leading-5 [tab-size:4] touch:text-base"
      />
      <div className="flex flex-wrap items-center justify-end gap-2 pt-2 text-sm">
        <div className="mr-auto">
          <ErrorText>{error}</ErrorText>
          {!isIdle && !busy && <p className="text-muted">The agent is working. Save when it has finished.</p>}
        </div>
        <Button onClick={cancel}>Cancel</Button>
        <Button
          variant={isOutdated ? "danger" : "primary"}
          disabled={busy || !isIdle}
          onClick={() => run(isOutdated ? overwrite : () => save(edit.hash))}
        >
          {isOutdated ? "Overwrite it" : "Save"}
        </Button>
      </div>
    </>
  );
}
