import { ArrowUp, ListEnd, Paperclip, Square } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useLayoutEffect, useRef, useState } from "react";
import { randomId } from "@/lib/client/api";
import { changeDraft, type Draft, EMPTY_DRAFT, readFile, useDrafts } from "@/lib/client/drafts";
import { describeError } from "@/lib/common/text";
import type { WhenBusy } from "@/lib/protocol/resources";
import { IconButton } from "../ui/button";
import { isEnter } from "../ui/fields";
import { keepFocus } from "../ui/focus";
import { ErrorText } from "../ui/states";
import { useAction } from "../ui/use-action";
import { DraftFiles } from "./draft-files";
import { useFileDrop } from "./use-file-drop";

interface ComposerProps {
  draftKey: string;
  onSend(draft: Draft, options: { id: string; when_busy: WhenBusy }): Promise<unknown>;
  /** Given while a task runs. */
  onStop?(): void;
  /** The pickers. */
  children: ReactNode;
}

export function Composer({ draftKey, onSend, onStop, children }: ComposerProps): ReactNode {
  const stored = useDrafts((drafts) => drafts[draftKey]);
  const draft = stored ?? EMPTY_DRAFT;
  const isReady = stored !== undefined;
  const isEmpty = !draft.text.trim() && draft.files.length === 0;
  const box = useRef<HTMLTextAreaElement>(null);
  const chooser = useRef<HTMLInputElement>(null);
  /** Sending the same draft again reuses its id, in case only the reply was lost. */
  const unconfirmed = useRef<{ draft: Draft; id: string }>(undefined);
  const { run, busy, error } = useAction();
  const [fileError, setFileError] = useState<string>();
  const isDropping = useFileDrop(attach);

  useEffect(() => changeDraft(draftKey, (saved) => saved), [draftKey]);
  useEffect(() => {
    if (isReady && matchMedia("(pointer: fine)").matches) box.current?.focus();
  }, [isReady]);
  useLayoutEffect(() => {
    if (!box.current || CSS.supports("field-sizing", "content")) return;
    box.current.style.height = "auto";
    if (draft.text) box.current.style.height = `${box.current.scrollHeight}px`;
  }, [draft.text]);

  async function attach(files: File[]): Promise<void> {
    setFileError(undefined);
    for (const file of files) {
      await readFile(file, file.name).then(
        (read) => changeDraft(draftKey, (now) => ({ ...now, files: [...now.files, read] })),
        (failure: unknown) => setFileError(describeError(failure)),
      );
    }
  }

  /** The text leaves the box only once the server has it; what was typed meanwhile stays. */
  async function send(when_busy: WhenBusy): Promise<void> {
    const id = unconfirmed.current?.draft === draft ? unconfirmed.current.id : randomId();
    unconfirmed.current = { draft, id };
    setFileError(undefined);
    await onSend(draft, { id, when_busy });
    changeDraft(draftKey, ({ text, files }) => ({
      text: text.startsWith(draft.text) ? text.slice(draft.text.length) : text,
      files: files.filter((file) => !draft.files.includes(file)),
    }));
  }

  function submit(when_busy: WhenBusy): void {
    box.current?.focus();
    if (!isEmpty) void run(() => send(when_busy));
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (!isEnter(event)) return;
    event.preventDefault();
    submit(event.altKey ? "queue" : "steer");
  }

  return (
    <div className="space-y-2">
      <ErrorText>{fileError ?? error}</ErrorText>
      <div
        className={`rounded-2xl border bg-raised shadow-sm has-[textarea:focus]:border-accent/70 ${isDropping ? "outline-dashed outline-2 outline-accent" : ""}`}
      >
        <DraftFiles draftKey={draftKey} files={draft.files} />
        <textarea
          ref={box}
          id="composer"
          aria-label="Message"
          dir="auto"
          rows={1}
          // Until the page's script runs, typing would be lost.
          disabled={!isReady}
          placeholder={onStop ? "Steer the task, or queue the next" : "Write a message"}
          value={draft.text}
          onChange={({ target }) => changeDraft(draftKey, (now) => ({ ...now, text: target.value }))}
          onKeyDown={onKeyDown}
          onPaste={(event) => {
            // Office programs put a picture of copied text beside the text.
            const { files, types } = event.clipboardData;
            if (files.length === 0 || (types.includes("text/plain") && types.includes("text/html"))) return;
            event.preventDefault();
            void attach([...files]);
          }}
          className="field-sizing-content block max-h-[40dvh] min-h-12 w-full resize-none px-4 pt-3.5 pb-1 leading-relaxed outline-none touch:text-base"
        />
        <div className="flex items-center gap-0.5 p-2 touch:p-1">
          <IconButton icon={Paperclip} label="Attach files" onClick={() => chooser.current?.click()} />
          <input
            ref={chooser}
            type="file"
            multiple
            hidden
            onChange={({ target }) => {
              void attach([...(target.files ?? [])]);
              target.value = "";
            }}
          />
          <div className="flex min-w-0 flex-1">{children}</div>
          {onStop && !isEmpty && (
            <IconButton
              icon={ListEnd}
              label="Queue for after this task"
              disabled={busy}
              onClick={() => submit("queue")}
            />
          )}
          {onStop && (
            <IconButton
              icon={Square}
              label="Stop"
              variant="outline"
              onClick={() => {
                keepFocus();
                onStop();
              }}
              className="[&>svg]:size-3 [&>svg]:fill-current"
            />
          )}
          {!(onStop && isEmpty) && (
            <IconButton
              icon={ArrowUp}
              label="Send"
              variant="primary"
              disabled={isEmpty || busy}
              onClick={() => submit("steer")}
              className="ml-1"
            />
          )}
        </div>
      </div>
    </div>
  );
}
