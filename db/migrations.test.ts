import { join } from "node:path";
import { sql } from "drizzle-orm";
import { expect, onTestFinished, test } from "vitest";
import { OPERATOR_ID } from "@/lib/protocol/choices";
import { listRules } from "@/lib/store/configuration/rules";
import { readSession } from "@/lib/store/sessions/sessions";
import { DATABASES, freshInstallation } from "@/lib/testing/databases";
import { connect } from "./connection";
import { migrate, migrations } from "./migrate";

const SCHEMA_OF_0_2_0 = 7;

async function asOfSecondRelease(kind) {
  const { DATABASE_URL: url, WEFT_DATA_DIR } = await freshInstallation(kind, { migrated: false });
  const { unprepared: db, close } = await connect(url ? { url } : { folder: join(WEFT_DATA_DIR, "db") });
  onTestFinished(close);
  for (const statement of migrations().slice(0, SCHEMA_OF_0_2_0).flat()) await db.execute(sql.raw(statement));
  await db.execute(sql.raw(`create table schema_versions as select ${SCHEMA_OF_0_2_0} as version`));
  const insert = (table, row) =>
    db.execute(sql`insert into ${sql.raw(`${table} (${Object.keys(row)})`)} values ${Object.values(row)}`);

  async function addChat(payloads, { state = "idle", id = crypto.randomUUID(), ...more } = {}) {
    const settings = { provider: "p", model_id: "m", approval_mode: "auto", max_turns: 9, workspace_id: id };
    const title = { title: "", title_source: "user", search_text: "", search_grams: sql`'{}'` };
    await insert("sessions", { id, ...title, ...settings, ...more });
    await insert("logs", { root_id: id, head: payloads.length, state, digest: sql`'{}'` });
    for (const [index, payload] of payloads.entries()) {
      const isEvent = payload.type === "approval_request";
      const kind = isEvent ? "event" : payload.role === "user" ? "prompt" : "message";
      const body = JSON.stringify(isEvent ? payload : { payload });
      await insert("entries", {
        root_id: id,
        seq: index + 1,
        session_id: id,
        kind,
        type: payload.type,
        status: payload.status ?? null,
        body,
      });
    }
    return id;
  }
  const addRule = (tool, more) => insert("rules", { id: crypto.randomUUID(), tool, network: false, ...more });
  return { db, insert, addChat, addRule };
}

/** Words that look like fields must not be taken for them. */
const TRICKY = '\0 "task_id":"x" "cause":"stop" "notice":"max_cost" ,"error_code":"y" ,"code":"z" ,"rule":{}';
const prompt = (task_id) => ({ type: "text", role: "user", text: TRICKY, task_id });
const abort = (cause) => ({ type: "abort", reason: TRICKY, cause });

test.each(DATABASES)(
  "on %s, what release 0.2.0 stored gets its tasks, projects and chats, and loses its twins",
  async (kind) => {
    const { db, insert, addChat, addRule } = await asOfSecondRelease(kind);
    const reply = { type: "text", role: "assistant", text: TRICKY };
    const tasks = [
      [prompt('a "b" \\'), reply],
      [prompt("c"), abort("failure")],
      [prompt("d"), abort("stop")],
      [prompt("e"), { ...reply, notice: "max_turns" }],
      [prompt("f")],
    ];
    const busy = await addChat(tasks.flat(), { state: "running", workspace: "/srv/app" });
    const first = crypto.randomUUID();
    await addChat([], { id: first, family_id: first });
    const second = await addChat([], { family_id: first, workspace_id: first });
    await addRule("of_chat", { root_id: second });
    await addRule("of_made", { workspace: `/data/workspaces/${first}` });
    await addRule("of_chosen", { workspace: "/srv/app" });
    const rule = { tool: "exec_command", command_prefix: 'echo "}" \\1' };
    const end = { type: "request_end", status: "failed", error: TRICKY };
    const request = { type: "approval_request", tool_call: TRICKY };
    const twins = await addChat([
      { ...end, error_code: "interrupted" },
      { ...end, code: "context_overflow", error_code: "context_overflow" },
      { ...request, rule },
      { ...request, rule, rules: [rule] },
    ]);
    await insert("search_texts", { root_id: busy, seq: 2, folded: "**with** marks", grams: sql`'{}'` });
    await db.execute(sql`update logs set indexed_through = head, indexed_epoch = epoch`);

    await migrate(db);

    const indexed = sql`select from search_texts union all select from logs where indexed_through > 0 or indexed_epoch = epoch`;
    expect((await db.execute(indexed)).count).toBe(0);
    const rows = await db.execute(sql`select id, outcome from tasks where root_id = ${busy} order by seq`);
    expect(rows.map(Object.values)).toEqual([
      ['a "b" \\', "done"],
      ["c", "failed"],
      ["d", "stopped"],
      ["e", "paused"],
      ["f", null],
    ]);
    const [chosen, made] = [await readSession(db, busy), await readSession(db, second)];
    expect(chosen).toMatchObject({
      chat_id: busy,
      workspace: { source: "chosen", project_path: "/srv/app" },
    });
    expect(made).toMatchObject({ chat_id: first, workspace: { source: "made", id: first } });
    expect(
      Object.fromEntries(
        (await listRules(db, OPERATOR_ID)).map(({ tool, session_id, project }) => [
          tool,
          session_id ?? project.id,
        ]),
      ),
    ).toEqual({
      of_chat: first,
      of_made: made.workspace.project_id,
      of_chosen: chosen.workspace.project_id,
    });
    const bodies = await db.execute(sql`select body from entries where root_id = ${twins} order by seq`);
    expect(bodies.map(({ body }) => JSON.parse(body))).toEqual([
      { payload: { ...end, code: "interrupted" } },
      { payload: { ...end, code: "context_overflow" } },
      { ...request, rules: [rule] },
      { ...request, rules: [rule] },
    ]);
  },
);
