import { Refused } from "@/lib/protocol/errors";
import type { ApprovalRequest } from "@/lib/protocol/events";
import type { Answer } from "@/lib/protocol/requests";
import type { PendingApproval } from "@/lib/protocol/resources";
import type { RuleRange } from "@/lib/store/configuration/rules";
import { answerApproval } from "@/lib/store/directives/answers";
import type { Person } from "@/lib/store/people/users";
import { pendingApprovals } from "@/lib/store/sessions/list";
import { readerOf } from "@/lib/store/sessions/readers";
import { effectOf } from "@/lib/tools/built-in";
import { whyRefused } from "@/lib/tools/confinement";
import type { Access, Visit } from "../people/access";
import { confinementOf } from "../people/limits";
import type { Services } from "../services";
import type { McpServers } from "../settings/mcp-servers";
import type { Supervisor } from "./supervisor";

/** People's answers to pending calls. Each is stored as a directive, and then the task's holder is woken, wherever it runs. */
export class Approvals {
  constructor(
    private readonly services: Services,
    private readonly access: Access,
    private readonly mcpServers: McpServers,
    private readonly supervisor: Supervisor,
  ) {}

  async pending({ id }: Person): Promise<PendingApproval[]> {
    return pendingApprovals(this.services.db, await readerOf(this.services.db, id));
  }

  async answer(
    visit: Visit,
    toolCallId: string,
    { decision, reason, answer, remember, host_group, mode }: Answer,
  ): Promise<void> {
    const { person, chat } = visit;
    if (mode && mode !== "ask-writes" && chat.access !== "own")
      throw new Refused(403, "owner_only", "Only the chat's owner may choose another mode than ask-writes.");
    const verdict = {
      decision,
      by: "user",
      user: { id: person.id, name: person.name },
      ...(reason?.trim() && { reason: reason.trim() }),
      ...(answer?.trim() && { answer: answer.trim() }),
    } as const;
    const range = remember && (await this.rangeOfRule(visit, remember));
    const check =
      decision === "allow"
        ? (request: ApprovalRequest) => this.requireWithinLimits(visit, request)
        : undefined;
    await answerApproval(this.services.db, chat.id, {
      toolCallId,
      verdict,
      remember: range,
      hostGroup: host_group,
      mode,
      check,
    });
    if (range && !range.chat_id) this.services.signals.send("all");
    await this.supervisor.wakeHolder(chat.id);
  }

  /** A member allows nothing in an admin's task that their own couldn't do. */
  private async requireWithinLimits(
    visit: Visit,
    { tool_call: { payload: call } }: ApprovalRequest,
  ): Promise<void> {
    const confinement = confinementOf([visit.person]);
    if (!confinement) return;
    await this.access.workspaceOf(visit);
    const { sandbox } = this.services;
    const effect = effectOf(call, sandbox);
    const why =
      effect.reaches === "mcp_server" && !(await this.mcpServers.isSharedTool(call.name))
        ? "Members get only the MCP servers that are shared."
        : whyRefused(effect, confinement, sandbox);
    if (why) throw new Refused(403, "not_permitted", `You can't allow this call. ${why}`);
  }

  private async rangeOfRule(visit: Visit, remember: NonNullable<Answer["remember"]>): Promise<RuleRange> {
    const { person, chat } = visit;
    if (remember === "session") return { user_id: chat.user_id, chat_id: chat.chat_id };
    if (remember === "all") return { user_id: person.id };
    await this.access.workspaceOf(visit);
    return { user_id: person.id, project_id: chat.workspace.project_id };
  }
}
