import { FileText, Pencil, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { draftOf, promptText } from "@/lib/client/drafts";
import type { Attachment } from "@/lib/protocol/messages";
import { formatBytes } from "@/lib/view/format";
import type { PromptBlock } from "@/lib/view/types";
import { Button, buttonStyle, IconButton } from "../ui/button";
import { CopyButton } from "../ui/copy-button";
import { isComposing, isEnter, Textarea } from "../ui/fields";
import { keepFocus } from "../ui/focus";
import { ErrorText, Scrollable } from "../ui/states";
import { useAction } from "../ui/use-action";
import { useNewVersion, VersionSwitch } from "./versions";

const LONG_PROMPT_CHARS = 2000;

export function Prompt({ block }: { block: PromptBlock }): ReactNode {
  const [editing, setEditing] = useState(false);
  const text = promptText(block.input);
  const attachments = block.input.filter((part) => part.type === "attachment");
  const words = (
    <p dir="auto" className="whitespace-pre-wrap leading-relaxed wrap-anywhere">
      {text}
    </p>
  );
  return (
    <article
      aria-label="You"
      data-message-id={block.messageIds.join(" ")}
      className="mt-6 flex flex-col items-end gap-1.5"
    >
      {!editing && attachments.length > 0 && (
        <div className="flex flex-wrap justify-end gap-2">
          {attachments.map((attachment) => (
            <Attached key={attachment.attachment_id} attachment={attachment} />
          ))}
        </div>
      )}
      {editing && <Editor block={block} onCancel={() => setEditing(false)} />}
      {!editing && text && (
        <div className="max-w-[88%] rounded-2xl bg-tint px-4 py-2.5">
          {text.length > LONG_PROMPT_CHARS ? (
            <Scrollable label="Long prompt" className="max-h-96">
              {words}
            </Scrollable>
          ) : (
            words
          )}
        </div>
      )}
      <div className="-mt-1 flex items-center">
        <div className="flex opacity-0 focus-within:opacity-100 group-hover/row:opacity-100 touch:opacity-100">
          <CopyButton text={text} />
          <IconButton icon={Pencil} label="Edit" onClick={() => setEditing(true)} />
        </div>
        <VersionSwitch promptId={block.id} />
        {block.input[0]?.steer && <span className="px-1 text-muted text-xs">Added while working</span>}
      </div>
    </article>
  );
}

function Attached({ attachment: { url, name, size, path } }: { attachment: Attachment }): ReactNode {
  return (
    <a
      href={url}
      target="_blank"
      rel="noreferrer"
      title={path ?? name}
      className={path ? `${buttonStyle()} max-w-72` : "rounded-xl"}
    >
      {path ? (
        <>
          <FileText size={15} className="shrink-0" /> <span className="truncate">{name}</span>
          <span className="shrink-0 font-normal text-muted">{formatBytes(size)}</span>
        </>
      ) : (
        <img src={url} alt={name} className="size-32 rounded-xl border object-cover" />
      )}
    </a>
  );
}

function Editor({ block, onCancel }: { block: PromptBlock; onCancel(): void }): ReactNode {
  const version = useNewVersion();
  const [kept, setKept] = useState(block.input.filter((part) => part.type === "attachment"));
  const [text, setText] = useState(promptText(block.input));
  const { run, busy, error } = useAction();
  const submit = (): Promise<void> =>
    run(async () => version.begin(block.id, { ...(await draftOf(kept)), text }));
  const isEmpty = !text.trim() && kept.length === 0;
  function cancel(): void {
    keepFocus();
    onCancel();
  }
  return (
    <div className="w-full space-y-2">
      <ul aria-label="Attachments" className="flex flex-wrap justify-end gap-2 empty:hidden">
        {kept.map((attachment) => (
          <li
            key={attachment.attachment_id}
            className="flex max-w-64 items-center gap-1 rounded-lg border bg-panel pl-2.5 text-sm"
          >
            <span className="truncate">{attachment.name}</span>
            <IconButton
              icon={X}
              label={`Remove ${attachment.name}`}
              onClick={() => setKept(kept.filter((other) => other !== attachment))}
            />
          </li>
        ))}
      </ul>
      <Textarea
        aria-label="Edited prompt"
        autoFocus
        rows={3}
        onFocus={({ target }) => target.setSelectionRange(text.length, text.length)}
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={(event) => {
          if (event.key === "Escape" && !isComposing(event.nativeEvent)) cancel();
          if (!isEnter(event)) return;
          event.preventDefault();
          if (!isEmpty) void submit();
        }}
        className="field-sizing-content max-h-80 min-h-20"
      />
      <ErrorText>{error}</ErrorText>
      <div className="flex flex-wrap items-center justify-end gap-2">
        <span className="mr-auto text-muted text-xs">This makes a new version, and keeps the old one.</span>
        <Button onClick={cancel}>Cancel</Button>
        <Button variant="primary" disabled={busy || isEmpty} onClick={submit}>
          Resend
        </Button>
      </div>
      {version.dialog}
    </div>
  );
}
