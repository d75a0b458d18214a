import type { Db } from "@/db/connection";
import type { SearchPage } from "@/lib/protocol/resources";
import { insertUser } from "@/lib/store/people/users";
import { call } from "./client";
import { compare, record, timed } from "./measure";
import { seedChat, seeding } from "./seed";
import { installation, type Stage, type Variables, withServer } from "./stage";

const PEOPLE = 100;
const CHATS_EACH = 100;

const QUERIES = {
  "Chat list": "sessions",
  "Pending approvals": "approvals",
  "Chat search for a common word": "sessions?q=question",
  "Chat search for a word that only others use": "sessions?q=spindle",
  "Message search for a common word": "search?q=question",
  "Message search for a rare word": "search?q=loom42x",
  "Message search for a word that only others use": "search?q=spindle",
  "Message search for two letters that nothing has": "search?q=zq",
};

/** The owner's chats are the oldest, so all of the others' lie in the way of a newest-first read. */
async function seedPeople(db: Db, people: number): Promise<void> {
  for (let chat = 0; chat < CHATS_EACH; chat++) await seedChat(db, 5, `loom${chat}x`);
  for (let number = 1; number < people; number++) {
    const person = await insertUser(db, { name: `Person ${number}`, role: "member" });
    for (let chat = 0; chat < CHATS_EACH; chat++) await seedChat(db, 5, `loom${chat}x spindle`, person?.id);
  }
}

/** A real installation has indexed its chats as they came, and has been vacuumed since. */
async function installationOf(stage: Stage, people: number): Promise<Variables> {
  const variables = await installation(stage);
  await seeding(variables, (db) => seedPeople(db, people));
  await withServer(variables, async ({ url }) => {
    while ((await call<SearchPage>(url, "GET", "/api/search?q=question")).indexing);
  });
  await seeding(variables, async () => {});
  return variables;
}

/** The same person's lists and searches on two servers: alone, and among many. */
export async function manyPeople(stage: Stage): Promise<void> {
  const [alone, team] = [await installationOf(stage, 1), await installationOf(stage, PEOPLE)];
  await withServer(alone, (small) =>
    withServer(team, async (large) => {
      for (const [name, query] of Object.entries(QUERIES)) {
        const on = (url: string) => () => timed(() => call(url, "GET", `/api/${query}`));
        const result = await compare(60, on(large.url), on(small.url));
        record(`${name}, ${PEOPLE} people against one`, "1.25×", stage.database, result);
      }
    }),
  );
}
