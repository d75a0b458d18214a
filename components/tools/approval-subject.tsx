import { Folder, Globe, ShieldCheck, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { ApprovalRequest } from "@/lib/protocol/events";
import { argumentsToRun } from "@/lib/protocol/messages";
import { argumentsOf } from "@/lib/view/text";
import { Badge } from "../ui/states";
import { CallArguments } from "./call-arguments";
import { Diff } from "./diff";
import { HostList } from "./host-list";
import { OutsideSandboxNote } from "./outside-sandbox-note";
import { CODE, Revealed, STORED_ORDER } from "./revealed";

/** Exactly what a person is asked to agree to. Nothing of a command is ever cut off or scrolled away. */
export function ApprovalSubject({
  request: { tool_call, preview },
}: {
  request: ApprovalRequest;
}): ReactNode {
  const input = argumentsOf(argumentsToRun(tool_call.payload));
  if (preview?.type === "command") {
    return (
      <>
        {typeof input.description === "string" && (
          <p className="text-muted text-sm wrap-anywhere">
            <Revealed text={input.description} />
          </p>
        )}
        <pre className={`rounded-lg border bg-page px-3 py-2 ${CODE} ${STORED_ORDER}`}>
          <Revealed text={String(input.cmd)} />
        </pre>
        {preview.background && (
          <p className="text-sm">It keeps running in the background, after the task too.</p>
        )}
        {preview.workdir && (
          <p className="flex items-center gap-1.5 text-sm">
            <Folder size={14} className="shrink-0 text-muted" /> Runs in <Path path={preview.workdir} />
          </p>
        )}
        {preview.hosts && <HostList hosts={preview.hosts} />}
        {preview.git_setup && <OutsideSandboxNote gitSetup={preview.git_setup} />}
        {preview.sandboxed && (
          <p className="flex flex-wrap gap-2">
            <Badge>
              <ShieldCheck size={12} /> sandboxed
            </Badge>
            <Badge tone={preview.network ? "text-warn" : undefined}>
              <Globe size={12} />{" "}
              {preview.network ? "uses the network" : preview.hosts ? "named hosts only" : "no network"}
            </Badge>
            {preview.access === "read" && <Badge>only reads</Badge>}
            {preview.access === "full" && <Badge tone="text-warn">full access</Badge>}
          </p>
        )}
      </>
    );
  }
  if (preview?.type === "diff") {
    return (
      <>
        <p className="text-sm">
          {preview.creates ? "Creates " : "Changes "}
          <Path path={preview.target ?? String(input.file_path)} />
          {preview.target && (
            <>
              , through the link <Path path={String(input.file_path)} />
            </>
          )}
          {preview.converts_from
            ? `, and converts all of it from ${preview.converts_from} to ${preview.encoding}`
            : preview.encoding && `, in ${preview.encoding}`}
        </p>
        <Diff diff={preview.diff} isCut={preview.truncated} path={String(input.file_path)} />
      </>
    );
  }
  return (
    <>
      <CallArguments input={input} />
      {preview?.type === "hosts" && <HostList hosts={preview.hosts} />}
      {preview?.type === "problem" && (
        <p className="text-danger text-sm wrap-anywhere">This call is going to fail: {preview.message}</p>
      )}
    </>
  );
}

function Path({ path }: { path: string }): ReactNode {
  return (
    <code className={`${CODE} ${STORED_ORDER}`}>
      <Revealed text={path} />
    </code>
  );
}

export function NotSandboxed(): ReactNode {
  return (
    <p className="flex items-center gap-2 text-sm text-warn">
      <TriangleAlert size={14} className="shrink-0" /> Commands are not sandboxed here: they can use all your
      files and the network.
    </p>
  );
}
