import { type ComponentProps, type ReactNode, useEffect, useState } from "react";
import { useShallow } from "zustand/react/shallow";
import { keepComment, sendComments, useComments } from "@/lib/client/comments";
import { randomId } from "@/lib/client/random-id";
import { type Comment, lastLineOf, numberOn, placeIn } from "@/lib/view/comments";
import { type DiffLine, numberOf } from "@/lib/view/diff";
import { plural } from "@/lib/view/format";
import type { DiffView } from "../../files/diff/diff-view";
import { Button } from "../../ui/button";
import { ErrorText } from "../../ui/states";
import { useAction } from "../../ui/use-action";
import { useChat } from "../chat-context";
import { useMayWork } from "../use-access";
import { useChatKey } from "../use-chat-key";
import { CommentBox } from "./comment-box";

const MAX_LINES = 200;

function useCommentsWhere(test: (comment: Comment) => boolean): Comment[] {
  const chatKey = useChatKey();
  return useComments(useShallow((all) => all[chatKey]?.filter(test) ?? []));
}

export function useCommentsOn(path: string): Comment[] {
  return useCommentsWhere((comment) => comment.path === path);
}

function covers(comment: Comment, line: DiffLine): boolean {
  return comment.code[(numberOn(comment, line) ?? 0) - comment.from] === line.content;
}

function endsAt(comment: Comment, line: DiffLine): boolean {
  return lastLineOf(comment) === numberOn(comment, line) && covers(comment, line);
}

/** Moves a file's comments along with their lines whenever its diff changes. */
function Following({ path, all }: { path: string; all: DiffLine[] }): null {
  const chatKey = useChatKey();
  useEffect(() => {
    for (const comment of useComments.getState()[chatKey] ?? []) {
      const from = comment.path === path ? placeIn(all, comment) : undefined;
      if (from !== undefined && from !== comment.from) keepComment(chatKey, { ...comment, from });
    }
  }, [chatKey, path, all]);
  return null;
}

/** Lets the lines of one file's diff take comments. */
export function useCommenting(path: string): ComponentProps<typeof DiffView>["commentsFor"] {
  const chatKey = useChatKey();
  const comments = useCommentsOn(path);
  const [picked, setPicked] = useState<{ id: string }>();
  if (!useMayWork()) return undefined;

  return ({ all, shown }) => {
    /** The same comment on other lines of its side. */
    function spanning(comment: Omit<Comment, "revision">, ...numbers: number[]): Omit<Comment, "revision"> {
      const from = Math.min(...numbers);
      const to = Math.min(Math.max(...numbers), from + MAX_LINES - 1);
      const code = all.flatMap((line) => {
        const number = numberOn(comment, line) ?? 0;
        return number >= from && number <= to ? line.content : [];
      });
      return code.length === to - from + 1 ? { ...comment, from, code } : comment;
    }
    function onPick(line: DiffLine, isRange: boolean): void {
      const [isOld, number] = [line.type === "delete", numberOf(line)];
      const last = comments.find(({ id }) => id === picked?.id);
      const end = isRange && last && numberOn(last, line);
      const fresh = { id: randomId(), path, isOld, from: number, code: [line.content], text: "" };
      const comment =
        last && end
          ? spanning(last, end, end < last.from ? lastLineOf(last) : last.from)
          : (comments.find((other) => endsAt(other, line)) ?? fresh);
      keepComment(chatKey, comment);
      setPicked({ id: comment.id });
    }
    const box = (comment: Comment, isInPlace: boolean): ReactNode => (
      <CommentBox
        key={comment.id}
        comment={comment}
        focusRequest={comment.id === picked?.id ? picked : undefined}
        onWiden={
          isInPlace
            ? () => keepComment(chatKey, spanning(comment, comment.from - 1, lastLineOf(comment)))
            : undefined
        }
      />
    );
    return {
      onPick,
      isCommented: (line) => comments.some((comment) => covers(comment, line)),
      below(line) {
        const own = comments.filter((comment) => endsAt(comment, line));
        return own.length > 0 ? own.map((comment) => box(comment, true)) : undefined;
      },
      above: (
        <>
          <Following path={path} all={all} />
          {comments.flatMap((comment) =>
            shown.some((line) => endsAt(comment, line)) ? [] : [box(comment, false)],
          )}
        </>
      ),
    };
  };
}

/** Nothing is sent that the person can't see. */
export function CommentsElsewhere({ shownPaths }: { shownPaths: string[] }): ReactNode {
  const comments = useCommentsWhere(({ path }) => !shownPaths.includes(path));
  return comments.map((comment) => <CommentBox key={comment.id} comment={comment} />);
}

export function SendComments(): ReactNode {
  const chat = useChat();
  const chatKey = useChatKey();
  const count = useCommentsWhere(({ text }) => text.trim() !== "").length;
  const { run, busy, error } = useAction();
  async function send(): Promise<void> {
    await sendComments(chat.id, chatKey);
    // Where Review covers the chat, the answer would go unseen.
    if (!document.querySelector("[data-docked=beside]")) chat.show(undefined);
  }
  if (!useMayWork() || count === 0) return null;
  return (
    <div className="flex flex-wrap items-center gap-2 border-t px-3 py-2 text-sm">
      <p className="mr-auto text-muted">{plural(count, "comment")}</p>
      <ErrorText>{error}</ErrorText>
      <Button variant="primary" disabled={busy} onClick={() => run(send)}>
        Send comments
      </Button>
    </div>
  );
}
