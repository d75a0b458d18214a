import { Sparkles } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { address, api } from "@/lib/client/api";
import { projectName } from "@/lib/view/chat-groups";
import { plural } from "@/lib/view/format";
import { PathName } from "../../tools/path-name";
import { CODE } from "../../tools/revealed";
import { Button } from "../../ui/button";
import { Dialog } from "../../ui/dialog";
import { Textarea } from "../../ui/fields";
import { ErrorText, Loading, Scrollable, Spinner } from "../../ui/states";
import { useAction } from "../../ui/use-action";
import { useFetched } from "../../ui/use-fetched";
import { useKeptText } from "../../ui/use-kept-text";
import { useChat, useChatState } from "../chat-context";

/** Commits some of what git sees as changed. The chat's own files are chosen at first. */
export function CommitDialog(): ReactNode {
  const chat = useChat();
  const { id } = chat;
  const project = useChatState(({ committing }) => committing === "project") || undefined;
  const folder = useChatState(({ session }) => session?.workspace ?? "");
  const status = useFetched(
    address("/api/sessions/{id}/git", { id, query: { project: project && "true" } }),
    undefined,
    { onFocus: true },
  );
  const own = useFetched(address("/api/sessions/{id}/changes", { id }));
  const [toggled, setToggled] = useState<Record<string, boolean>>({});
  const [message = "", setMessage] = useKeptText(`commit:${id}`);
  const box = useRef<HTMLTextAreaElement>(null);
  const [made, setMade] = useState<string>();
  const [commit, proposal] = [useAction(), useAction()];
  const close = (): void => chat.store.setState({ committing: undefined });

  const { branch, files = [] } = status.data ?? {};
  const ownPaths = new Set(own.data?.changes.map(({ path }) => path));
  const paths = files.flatMap(({ path, status: state }) =>
    (toggled[path] ?? (ownPaths.has(path) && state !== "conflicted")) ? path : [],
  );
  const propose = (): Promise<void> =>
    proposal.run(async () => {
      const typed = box.current?.value;
      const reply = await api("POST", "/api/sessions/{id}/git/message", { id, body: { paths, project } });
      // What a person has typed meanwhile stays.
      if (box.current && box.current.value === typed) setMessage(reply.message);
    });
  const hasPaths = paths.length > 0;
  const offerMessage = useEffectEvent(() => message || void propose());
  useEffect(() => void (hasPaths && offerMessage()), [hasPaths]);

  async function submit(): Promise<void> {
    const reply = await api("POST", "/api/sessions/{id}/git/commit", {
      id,
      body: { message, paths, project },
    }).finally(status.reload);
    setMessage(undefined);
    setMade(
      `${plural(reply.commit.paths.length, "file")} went into ${reply.commit.id.slice(0, 7)} on ${branch}.`,
    );
  }
  const ending =
    made ??
    (status.data &&
      files.length === 0 &&
      !commit.busy &&
      (branch ? "There is nothing to commit." : "This folder isn't in a git repository."));
  return (
    <Dialog title={`Commit in ${projectName(folder)}`} onClose={close}>
      <div className="space-y-3 text-sm">
        {status.stale && <Loading what="what isn't committed" />}
        <ErrorText>{status.error}</ErrorText>
        {ending && (
          <p role="status" className="wrap-anywhere">
            {ending}
          </p>
        )}
        {!ending && files.length > 0 && (
          <>
            <Scrollable label="Files" className="max-h-[30dvh] rounded-lg border">
              {files.map(({ path, status: state }) => (
                <label key={path} className="flex min-h-8 items-center gap-2.5 px-3 touch:min-h-11">
                  <input
                    type="checkbox"
                    className="accent-accent"
                    checked={paths.includes(path)}
                    onChange={({ target }) => setToggled({ ...toggled, [path]: target.checked })}
                  />
                  <PathName path={path} />
                  <span className="ml-auto shrink-0 text-muted text-xs">{state}</span>
                </label>
              ))}
            </Scrollable>
            <p className="text-muted text-xs">A file goes in whole, with any changes of your own to it.</p>
            <Textarea
              ref={box}
              aria-label="Commit message"
              dir="auto"
              rows={4}
              placeholder={proposal.busy ? "The model is writing a message…" : "Message"}
              value={message}
              onChange={({ target }) => setMessage(target.value)}
            />
            <ErrorText>{proposal.error}</ErrorText>
            {commit.error && (
              <Scrollable
                label="Why git refused"
                className="max-h-48 rounded-lg border border-danger/40 p-2.5"
              >
                <pre role="alert" className={CODE}>
                  {commit.error}
                </pre>
              </Scrollable>
            )}
          </>
        )}
        <div className="flex flex-wrap justify-end gap-2">
          {!ending && (
            <Button
              variant="quiet"
              className="mr-auto"
              disabled={proposal.busy || !hasPaths}
              onClick={propose}
            >
              {proposal.busy ? <Spinner /> : <Sparkles size={14} />} Write it for me
            </Button>
          )}
          <Button onClick={close}>{ending ? "Done" : "Cancel"}</Button>
          {!ending && (
            <Button
              variant="primary"
              disabled={commit.busy || !hasPaths || !message.trim()}
              onClick={() => commit.run(submit)}
            >
              {commit.busy && <Spinner />} Commit
              {branch && <span className="max-w-32 truncate"> to {branch}</span>}
            </Button>
          )}
        </div>
      </div>
    </Dialog>
  );
}
