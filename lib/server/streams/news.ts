import { setTimeout as sleep } from "node:timers/promises";
import type { SharedEvent } from "@/lib/protocol/events";
import { audiencesOf } from "@/lib/store/sessions/readers";
import type { Services } from "../services";

const SHORTEST_PAUSE_MS = 50;
const PAUSE_MS_FOR_EACH_READER = 2;

type Tell = (events: SharedEvent[]) => void;

/** Tells people which of the chats that they see have changed. The more are listening, the more is told at once. */
export class News {
  private readonly readers = new Map<Tell, { userId: string }>();
  private readonly changed = new Set<string>();
  /** Chats that the database no longer connects with someone who has to hear of it. */
  private unlisted: { id: string; user_id: string | null }[] = [];
  private mayAllHaveChanged = false;
  private isTelling = false;

  constructor(private readonly services: Services) {
    services.signals.listen((topic, id) => {
      if (this.readers.size === 0) return;
      if (topic === "session") this.changed.add(id);
      else if (topic === "all") this.mayAllHaveChanged = true;
      else if (topic === "unlisted") this.unlisted.push({ id: id.slice(0, 36), user_id: id.slice(37) });
      else return;
      if (!this.isTelling) void this.tell();
    });
  }

  subscribe(userId: string, tell: Tell): () => void {
    this.readers.set(tell, { userId });
    return () => this.readers.delete(tell);
  }

  private async tell(): Promise<void> {
    this.isTelling = true;
    while (this.changed.size + this.unlisted.length > 0 || this.mayAllHaveChanged) {
      const [ids, unlisted] = [[...this.changed], this.unlisted.splice(0)];
      let isAll = this.mayAllHaveChanged;
      this.changed.clear();
      this.mayAllHaveChanged = false;
      const audiences = ids.length > 0 ? await audiencesOf(this.services.db, ids).catch(() => undefined) : [];
      isAll ||= !audiences;

      const news = new Map<string | null, (string | null)[]>();
      for (const { id, user_id } of [...(audiences ?? []), ...unlisted])
        news.set(user_id, [...(news.get(user_id) ?? []), id]);
      for (const [tell, { userId }] of this.readers) {
        const own = [...(news.get(userId) ?? []), ...(isAll ? [null] : [])];
        if (own.length > 0) tell(own.map((session_id) => ({ type: "changed", session_id })));
      }
      await sleep(Math.max(SHORTEST_PAUSE_MS, this.readers.size * PAUSE_MS_FOR_EACH_READER));
    }
    this.isTelling = false;
  }
}
