"use client";

import Link from "next/link";
import type { ReactNode } from "react";
import { useApp } from "@/lib/client/app-store";
import { PageHeader } from "../shell/page-header";
import { Empty, Loading } from "../ui/states";
import { ApprovalPanel } from "./approval-panel";
import { toolLabel } from "./labels";

export function InboxPage(): ReactNode {
  const approvals = useApp((app) => app.approvals);
  return (
    <>
      <PageHeader title="Approvals" />
      {!approvals && <Loading what="approvals" />}
      {approvals?.length === 0 && (
        <Empty
          title="Nothing is waiting for you"
          text="Calls that need an answer, from any chat or subagent, show here."
        />
      )}
      {approvals && approvals.length > 0 && (
        <div className="flex-1 overflow-y-auto">
          <ul aria-label="Pending approvals" className="mx-auto max-w-3xl space-y-4 p-4">
            {approvals.map(({ session_id, title, request }, index) => (
              <li key={request.tool_call.id} className="rounded-xl border bg-panel">
                <Link
                  href={`/chat/${session_id}`}
                  prefetch={false}
                  className="block truncate border-b px-3 py-3 font-medium text-accent text-sm hover:underline"
                >
                  {title}
                </Link>
                <ApprovalPanel
                  sessionId={session_id}
                  request={request}
                  heading={`${request.tool_call.origin ? "A subagent asks: " : ""}${toolLabel(request.tool_call.payload.name)}`}
                  shortcuts={index === 0}
                />
              </li>
            ))}
          </ul>
        </div>
      )}
    </>
  );
}
