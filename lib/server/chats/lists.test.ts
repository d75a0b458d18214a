import { expect, test } from "vitest";
import { chatIn } from "@/lib/testing/chats";
import { DATABASES, freshInstallation } from "@/lib/testing/databases";
import { scratchFolder } from "@/lib/testing/machine";
import { asOperator, bootWithProvider, enrol } from "@/lib/testing/runtime";

test.each(DATABASES)(
  "on %s, replies are found as they show, and old titles and projects past newer chats",
  async (kind) => {
    const running = await bootWithProvider(await freshInstallation(kind));
    const { weft } = running;
    const { person } = asOperator(weft);
    const titles = async (query) => (await weft.chats.list(person, query)).sessions.map(({ title }) => title);
    const [a, b] = [scratchFolder(), scratchFolder()];
    await chatIn(running, { title: "Loom notes", workspace: a });
    for (const title of ["B1", "B2", "B3"]) await chatIn(running, { title, workspace: b, isolation: "copy" });
    await chatIn(
      running,
      { title: "Loom of another", workspace: b },
      await enrol(weft, "Bo", { role: "admin" }),
    );
    for (let count = 0; count < 7; count++)
      await (await chatIn(running)).run([`A loom ${count}: 这是**数据库**迁移`]);

    const { hits } = await weft.search.find(person, { q: "数据库迁移", limit: 1 });
    expect(hits).toMatchObject([{ kind: "reply", excerpt: "A loom 6: 这是数据库迁移" }]);
    expect(await titles({ q: "loom", limit: 1 })).toEqual(["Chat"]);
    for (const q of ["loom", "lo"])
      expect(await titles({ q, in: "titles", limit: 1 })).toEqual(["Loom notes"]);
    expect(await titles({ q: "chat", in: "titles", limit: 2 })).toEqual(["Chat", "Chat"]);

    expect(await titles({ per_project: 2, limit: 50 })).toEqual(["B3", "B2", "Loom notes"]);
    const { before } = await weft.chats.list(person, { limit: 8 });
    expect(await titles({ per_project: 2, limit: 50, before })).toEqual(["B2", "B1", "Loom notes"]);
  },
);
