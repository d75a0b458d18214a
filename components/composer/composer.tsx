import { ArrowUp, ListEnd, Paperclip, Square } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useLayoutEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";
import type { Address } from "@/lib/client/api";
import { changeDraft, type Draft, EMPTY_DRAFT, openDraft, useDrafts } from "@/lib/client/drafts";
import { confirmIfArrived, type Sending, sendOnce } from "@/lib/client/sending";
import type { FoundFiles, SkillInfo, WhenBusy } from "@/lib/protocol/resources";
import type { PageAction } from "../shell/page-actions";
import { IconButton } from "../ui/button";
import { sendsText } from "../ui/fields";
import { keepFocus } from "../ui/focus";
import { onDemand } from "../ui/on-demand";
import { ErrorText } from "../ui/states";
import { useAction } from "../ui/use-action";
import { useAttach } from "./use-attach";
import { takePastedFiles, useFileDrop } from "./use-file-drop";
import { type EarlierPrompt, useRecall } from "./use-recall";

const DraftFiles = onDemand(() => import("./draft-files").then((module) => module.DraftFiles));
const Suggestions = onDemand(() => import("./suggestions").then((module) => module.Suggestions));

interface ComposerProps<Sent> {
  draftKey: string;
  actions: PageAction[];
  findFiles?(typed: string): Address<FoundFiles>;
  skillsAt: Address<{ skills: SkillInfo[] }>;
  earlierPrompt: EarlierPrompt;
  onSend(draft: Draft, sending: Sending, whenBusy: WhenBusy): Promise<Sent>;
  /** Called once the draft holds only what was typed meanwhile. */
  onSent?(result: Sent): void;
  /** Calls back now, and whenever the chat may have further prompts, until the returned function is called. */
  watchArrivals?(listener: (hasArrived: (id: string) => boolean) => void): () => void;
  /** Given while a task runs. */
  onStop?(): void;
  suggestsBelow?: boolean;
  /** The pickers. */
  children: ReactNode;
}

export function Composer<Sent>(props: ComposerProps<Sent>): ReactNode {
  const { draftKey, actions, findFiles, skillsAt, onStop } = props;
  const stored = useDrafts((drafts) => drafts[draftKey]);
  const draft = stored ?? EMPTY_DRAFT;
  const isReady = stored !== undefined;
  const isEmpty = !draft.text.trim() && draft.files.length === 0;
  const box = useRef<HTMLTextAreaElement>(null);
  const chooser = useRef<HTMLInputElement>(null);
  const [caret, setCaret] = useState(0);
  /** A recalled prompt gets no suggestions until it is edited, since their list would take Up and Down. */
  const [recalled, setRecalled] = useState<string>();
  const { run, busy, error, clear } = useAction();
  const { attachAll, fileError, clearFileError } = useAttach(draftKey);
  const isDropping = useFileDrop(attach);
  const typing = { text: draft.text, caret, actions, findFiles, skillsAt, replace };
  const recall = useRecall(props.earlierPrompt, (text, at) => {
    replace(text, at);
    setRecalled(text);
  });

  useEffect(() => void openDraft(draftKey), [draftKey]);
  const { watchArrivals } = props;
  // A prompt that shows in the chat has arrived, whatever became of the reply to it.
  useEffect(
    () =>
      busy ? undefined : watchArrivals?.((hasArrived) => confirmIfArrived(draftKey, hasArrived) && clear()),
    [busy, watchArrivals, draftKey, clear],
  );
  // Before the first paint, so that no key is lost when a new chat's page gives way to the chat's.
  useLayoutEffect(() => {
    if (!isReady || !box.current || !matchMedia("(pointer: fine)").matches) return;
    if (document.querySelector("[role=dialog]:not([data-docked])")) return;
    box.current.focus();
    box.current.selectionStart = box.current.value.length;
  }, [isReady]);
  useLayoutEffect(() => {
    if (!box.current || CSS.supports("field-sizing", "content")) return;
    box.current.style.height = "auto";
    if (draft.text) box.current.style.height = `${box.current.scrollHeight}px`;
  }, [draft.text]);

  function type(text: string, at: number): void {
    changeDraft(draftKey, (now) => ({ ...now, text }));
    setCaret(at);
    setRecalled(undefined);
    clearFileError();
    clear();
  }

  function replace(text: string, at: number): void {
    flushSync(() => type(text, at));
    box.current?.setSelectionRange(at, at);
  }

  function attach(files: File[]): Promise<void> {
    clear();
    return attachAll(files);
  }

  async function send(whenBusy: WhenBusy): Promise<void> {
    clearFileError();
    if (draft.text.startsWith("/") && (await (await import("./commands")).runCommand(typing))) return;
    const result = await sendOnce(draftKey, draft, (sending) => props.onSend(draft, sending, whenBusy));
    props.onSent?.(result);
  }

  function submit(whenBusy: WhenBusy): void {
    box.current?.focus();
    if (!isEmpty) void run(() => send(whenBusy));
  }

  function onKeyDown(event: KeyboardEvent<HTMLTextAreaElement>): void {
    if (event.defaultPrevented) return;
    recall(event);
    if (!sendsText(event)) return;
    event.preventDefault();
    submit(event.altKey ? "queue" : "steer");
  }

  return (
    <div className="space-y-2">
      <ErrorText>{fileError ?? error}</ErrorText>
      <div
        className={`group/composer relative rounded-2xl border bg-raised shadow-sm has-[textarea:focus]:border-accent/70 ${isDropping ? "outline-dashed outline-2 outline-accent" : ""}`}
      >
        {/^\/|@/.test(draft.text) && draft.text !== recalled && (
          <Suggestions typing={typing} box={box} below={props.suggestsBelow ?? false} />
        )}
        {draft.files.length > 0 && <DraftFiles draftKey={draftKey} files={draft.files} />}
        <textarea
          ref={box}
          id="composer"
          aria-label="Message"
          dir="auto"
          rows={1}
          // Until the page's script runs, typing would be lost.
          disabled={!isReady}
          placeholder={onStop ? "Steer the task, or queue the next" : "Message, @ for files, / for commands"}
          value={draft.text}
          onChange={({ target }) => type(target.value, target.selectionStart)}
          onSelect={({ currentTarget }) => setCaret(currentTarget.selectionStart)}
          onKeyDown={onKeyDown}
          onPaste={(event) => takePastedFiles(event, attach)}
          className="field-sizing-content block max-h-[40dvh] min-h-12 w-full resize-none px-4 pt-3.5 pb-1 leading-relaxed outline-none placeholder:truncate touch:text-base"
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
          <div className="flex min-w-0 flex-1">{props.children}</div>
          {onStop && !isEmpty && (
            <IconButton
              icon={ListEnd}
              label="Queue for after this task"
              disabled={busy}
              onClick={() => submit("queue")}
              className="disabled:pointer-events-none"
            />
          )}
          {/* Each button keeps its place, so that the second half of a double click can't land on another. */}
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
          <IconButton
            icon={ArrowUp}
            label="Send"
            variant="primary"
            disabled={isEmpty || busy}
            onClick={() => submit("steer")}
            className="ml-1 disabled:pointer-events-none"
          />
        </div>
      </div>
    </div>
  );
}
