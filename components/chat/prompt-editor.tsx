import { X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { draftOf, promptText } from "@/lib/client/drafts";
import type { PromptBlock } from "@/lib/view/types";
import { Button, IconButton } from "../ui/button";
import { confirmDiscard } from "../ui/confirm";
import { isComposing, sendsText, Textarea } from "../ui/fields";
import { keepFocus } from "../ui/focus";
import { ErrorText } from "../ui/states";
import { useAction } from "../ui/use-action";
import { useKeptText } from "../ui/use-kept-text";
import { useNewVersion } from "./versions";

export function PromptEditor({ block, onCancel }: { block: PromptBlock; onCancel(): void }): ReactNode {
  const original = promptText(block.input);
  const [text = original, setText] = useKeptText(`edit:${block.id}`);
  const version = useNewVersion(() => setText(undefined));
  const [kept, setKept] = useState(block.input.filter((part) => part.type === "attachment"));
  const { run, busy, error } = useAction();
  const submit = (): Promise<void> =>
    run(async () => version.begin(block.id, { ...(await draftOf(kept)), text }));
  const isEmpty = !text.trim() && kept.length === 0;
  async function cancel(): Promise<void> {
    if (text !== original && !(await confirmDiscard())) return;
    setText(undefined);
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
          if (event.key === "Escape" && !isComposing(event.nativeEvent)) void cancel();
          if (!sendsText(event)) return;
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
