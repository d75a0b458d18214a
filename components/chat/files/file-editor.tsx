import { type ReactNode, useEffect, useRef, useState } from "react";
import { api } from "@/lib/client/api";
import { parseObject } from "@/lib/common/json";
import { errorCode } from "@/lib/common/text";
import { Button } from "../../ui/button";
import { confirmDiscard } from "../../ui/confirm";
import { onDemand } from "../../ui/on-demand";
import { ErrorText } from "../../ui/states";
import { useAction } from "../../ui/use-action";
import { useKeptText } from "../../ui/use-kept-text";
import { useChat, useIsIdle } from "../chat-context";
import { useChatKey } from "../use-chat-key";

const WhatIsOverwritten = onDemand(() =>
  import("./what-is-overwritten").then((module) => module.WhatIsOverwritten),
);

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
  onClosing(): Promise<void>;
}

export function FileEditor({ path, edit, onChange, onClosing }: FileEditorProps): ReactNode {
  const { id } = useChat();
  const isIdle = useIsIdle();
  const { run, busy, error } = useAction();
  /** The file as it is now, once that has kept a save from going through. */
  const [newer, setNewer] = useState<Edit>();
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
      if (errorCode(failure) !== "file_changed") throw failure;
      const now = await api("GET", "/api/sessions/{id}/files/preview", { id, query: { path } });
      if (now.type === "text" && now.hash) setNewer({ text: now.text, hash: now.hash });
      throw failure;
    }
    await close();
  }
  async function close(): Promise<void> {
    await onClosing();
    onChange(undefined);
  }
  async function cancel(): Promise<void> {
    if (!edit.isTyped || (await confirmDiscard())) await close();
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
      {newer && <WhatIsOverwritten path={path} now={newer.text} typed={edit.text} />}
      <div className="flex flex-wrap items-center justify-end gap-2 pt-2 text-sm">
        <div className="mr-auto">
          <ErrorText>{error}</ErrorText>
          {!isIdle && !busy && <p className="text-muted">The agent is working. Save when it has finished.</p>}
        </div>
        <Button onClick={cancel}>Cancel</Button>
        <Button
          variant={newer ? "danger" : "primary"}
          disabled={busy || !isIdle}
          onClick={() => run(() => save((newer ?? edit).hash))}
        >
          {newer ? "Overwrite it" : "Save"}
        </Button>
      </div>
    </>
  );
}
