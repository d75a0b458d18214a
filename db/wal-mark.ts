import { readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Sql } from "postgres";

// Recovery takes a damaged record for the end of the write-ahead log, and drops all after it
// without a word. So a file beside the log says how far the log once reached.

const PAUSE_MS = 200;

export class WalMark {
  private readonly file: string;
  private isDue = false;
  private writing: Promise<void> | undefined;

  constructor(
    private readonly sql: Sql,
    folder: string,
  ) {
    this.file = join(folder, "weft-wal-mark");
  }

  /** Whether the recovery that has just ended stopped short of the mark. It answers once. */
  async wasCutShort(): Promise<boolean> {
    const mark = await readFile(this.file, "utf8").catch(() => "");
    if (!/^[\dA-F]+\/[\dA-F]+$/.test(mark)) return false;
    const short = await this.sql`select from pg_control_checkpoint() where checkpoint_lsn < ${mark}::pg_lsn`;
    await rm(this.file);
    return short.count > 0;
  }

  /** Moves the mark past all that is committed: at once, or after a pause if it has just moved. */
  advance(): void {
    this.isDue = true;
    this.writing ??= this.write();
  }

  private async write(): Promise<void> {
    while (this.isDue) {
      this.isDue = false;
      // A mark that fails to move is only less exact.
      await this.move().catch(() => {});
      await sleep(PAUSE_MS, undefined, { ref: false });
    }
    this.writing = undefined;
  }

  /** The log's own position may lie inside a record, which a crash could rightly cut off. A committed message's can't. */
  private async move(): Promise<void> {
    const [row] = await this.sql<
      { mark: string }[]
    >`select pg_logical_emit_message(true, 'weft', '')::text as mark`;
    await writeFile(`${this.file}.new`, row?.mark ?? "");
    await rename(`${this.file}.new`, this.file);
  }
}
