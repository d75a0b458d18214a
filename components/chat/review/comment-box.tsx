import { ArrowUpToLine, Trash2 } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { dropComment, keepComment } from "@/lib/client/comments";
import { type Comment, linesNamed } from "@/lib/view/comments";
import { CODE, Revealed } from "../../tools/revealed";
import { IconButton } from "../../ui/button";
import { Textarea } from "../../ui/fields";
import { useChatKey } from "../use-chat-key";
import { useTyping } from "./use-typing";

interface CommentBoxProps {
  comment: Comment;
  /** A new object each time that it should take the focus. */
  focusRequest?: object;
  /** Given while it stands below its lines. Elsewhere it quotes them. */
  onWiden?(): void;
}

/** A box that is drawn anew elsewhere must not take the focus a second time. */
const served = new WeakSet<object>();

export function CommentBox({ comment, focusRequest, onWiden }: CommentBoxProps): ReactNode {
  const chatKey = useChatKey();
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    if (!focusRequest || served.has(focusRequest)) return;
    served.add(focusRequest);
    box.current?.focus();
  }, [focusRequest]);
  useEffect(
    () => () => useTyping.setState(({ id }) => (id === comment.id ? { id: undefined } : {})),
    [comment.id],
  );
  return (
    <div className="m-2 max-w-2xl rounded-xl border bg-panel px-2 pb-2 font-sans">
      <div className="flex items-center text-muted text-xs">
        <p className="min-w-0 flex-1 pl-1 wrap-anywhere">
          On {linesNamed(comment)}
          {!onWiden && <Revealed text={` of ${comment.path}`} />}
        </p>
        {onWiden && comment.from > 1 && (
          <IconButton icon={ArrowUpToLine} label="Add the line above" onClick={onWiden} />
        )}
        <IconButton icon={Trash2} label="Delete this" onClick={() => dropComment(chatKey, comment.id)} />
      </div>
      {!onWiden && (
        <pre className={`mb-2 line-clamp-4 px-1 text-muted ${CODE}`}>
          <Revealed text={comment.code.join("\n")} />
        </pre>
      )}
      <Textarea
        ref={box}
        aria-label="Comment"
        dir="auto"
        rows={2}
        maxLength={20_000}
        className="field-sizing-content min-h-14"
        value={comment.text}
        onChange={({ target }) => keepComment(chatKey, { ...comment, text: target.value })}
        onFocus={() => useTyping.setState({ id: comment.id })}
        onBlur={({ target }) => document.activeElement === target || useTyping.setState({ id: undefined })}
        onKeyDown={({ key }) => key === "Escape" && !comment.text && dropComment(chatKey, comment.id)}
      />
    </div>
  );
}
