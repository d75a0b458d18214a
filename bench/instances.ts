import type { History, StreamItem } from "@/lib/protocol/events";
import type { Payload } from "@/lib/protocol/messages";
import { isMessage } from "@/lib/protocol/messages";
import { call, isIdle, newChat, send, watch } from "./client";
import { percentile, record, timed } from "./measure";
import { installation, type Stage, withServer } from "./stage";

const is = (type: Payload["type"]) => (item: StreamItem) => isMessage(item) && item.payload.type === type;

/** Tasks start on one instance, and are watched and acted on through the other. */
export async function instances(stage: Stage): Promise<void> {
  if (!stage.clusterUrl) return;
  const variables = await installation(stage);
  await withServer(variables, (holder) =>
    withServer(variables, async ({ url }) => {
      const times: Record<"Approve" | "Stop" | "Steer (stored)", number[]> = {
        Approve: [],
        Stop: [],
        "Steer (stored)": [],
      };
      for (let run = 0; run < 21; run++) {
        const chat = await watch(url, await newChat(url, { approval_mode: "always-ask" }));
        const path = `/api/sessions/${chat.id}`;
        const asked = (): Promise<void> => chat.next((item) => item.type === "approval_request");
        await Promise.all([asked(), send(holder.url, chat.id, { turns: 9, key: chat.id })]);
        const id = (await call<History>(url, "GET", `${path}/messages`)).approvals[0]?.tool_call.payload
          .tool_call_id;
        const askedAgain = asked();
        times.Approve.push(
          await timed(() =>
            Promise.all([
              chat.next(is("approval_decision")),
              call(url, "POST", `${path}/approvals/${id}`, { decision: "allow" }),
            ]),
          ),
        );
        await askedAgain;
        times["Steer (stored)"].push(await timed(() => send(url, chat.id, "Steer", { when_busy: "steer" })));
        times.Stop.push(
          await timed(() => Promise.all([chat.next(is("abort")), call(url, "POST", `${path}/abort`)])),
        );
        chat.close();
      }
      const slowest = Object.entries(times).map(
        ([action, all]) => `${action} ${percentile(all.slice(1), 1).toFixed(0)} ms`,
      );
      record("Acting through another instance, slowest of 20", "100 ms", stage.database, slowest.join(", "));

      for (const [signal, target] of [
        ["SIGTERM", "at once"],
        ["SIGKILL", "15 s"],
      ] as const) {
        const chat = await watch(url, await newChat(url));
        await Promise.all([chat.next(is("partial_text")), send(holder.url, chat.id, { seconds: 60 })]);
        const [takeover, exit] = await Promise.all([
          timed(() => chat.next(is("request_begin"))),
          timed(() => holder.stop(signal)),
        ]);
        record(
          `Another instance takes over after ${signal}`,
          target,
          stage.database,
          `${takeover.toFixed(0)} ms (exit in ${exit.toFixed(0)} ms)`,
        );
        await Promise.all([chat.next(isIdle), call(url, "POST", `/api/sessions/${chat.id}/abort`)]).finally(
          chat.close,
        );
        await holder.restart();
      }
    }),
  );
}
