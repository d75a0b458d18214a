import { mkdir, realpath } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { PassThrough } from "node:stream";
import { unlessAborted } from "@/lib/common/abort";
import { type Deferred, deferred } from "@/lib/common/deferred";
import { parseJson } from "@/lib/common/json";
import { describeError, tailOf } from "@/lib/common/text";
import { CodedError } from "@/lib/engine/coded-error";
import { LIMITS } from "@/lib/protocol/limits";
import { type Launch, runProcess } from "../commands/process";
import type { Occupant } from "../network/chat-network";
import type { Passage } from "../network/passage";
import { GIVEN } from "../sandbox/given-files";
import { readOnly, writable } from "../sandbox/mounts";
import type { Sandbox } from "../sandbox/sandbox";
import { removeTree, TMP } from "../sandbox/scratch";
import { outermost } from "../sandbox/toolchains";
import { type BrowserReply, type BrowserRequest, browserReply } from "./messages";

const HOME_OF_DRIVER = `${GIVEN}/browser`;
const MAX_REPLY_CHARS = 2 * LIMITS.attachmentBytes;
const STARTING_MS = 30_000;

export interface BrowserPlace {
  sandbox: Sandbox;
  chromium: string;
  chatId: string;
  /** Weft's own files, which stay hidden. */
  secrets: string[];
}

/** One Chromium and its driver. Both run in a sandbox without the workspace, in the chat's network. */
export class Browser {
  /** Resolves to the last that it printed, and never rejects. */
  readonly ended: Promise<string>;
  private readonly input = new PassThrough();
  private readonly stopper = new AbortController();
  private readonly occupant: Occupant;
  private awaited: Deferred<BrowserReply | string> | undefined;

  constructor(place: BrowserPlace, passage: Passage | undefined) {
    this.occupant = { passage };
    this.ended = this.run(place).catch(describeError);
    void this.ended.then((last) => {
      this.close();
      this.awaited?.resolve(last);
    });
  }

  get isClosed(): boolean {
    return this.stopper.signal.aborted;
  }

  /** One request at a time. A call's hosts stay open until the next. */
  async ask(
    request: BrowserRequest,
    passage: Passage | undefined,
    signal: AbortSignal,
  ): Promise<BrowserReply> {
    const before = this.occupant.passage;
    this.occupant.passage = passage;
    if (before !== passage) await before?.handOver(passage);
    const ms = LIMITS.browserActionMs + (this.awaited ? 0 : STARTING_MS);
    const timeout = AbortSignal.timeout(ms);
    this.awaited = deferred();
    this.input.write(`${JSON.stringify(request)}\n`);
    const reply = await unlessAborted(this.awaited.promise, AbortSignal.any([signal, timeout]));
    if (typeof reply === "object") return reply;
    this.close();
    signal.throwIfAborted();
    throw timeout.aborted
      ? new CodedError(
          "timed_out",
          `The page didn't answer within ${ms / 1000} s, so the browser was closed.`,
        )
      : new CodedError("browser_failed", `The browser has ended. ${reply}`);
  }

  close(): void {
    this.stopper.abort();
  }

  private async run(place: BrowserPlace): Promise<string> {
    const folder = join(place.sandbox.scratchOf(place.chatId).folder, `browser-${crypto.randomUUID()}`);
    let [unread, other] = ["", ""];
    try {
      await mkdir(folder, { recursive: true, mode: 0o700 });
      const launch = await launchOf(place, folder, this.occupant);
      for await (const piece of runProcess({ ...launch, input: this.input }, "/", this.stopper.signal)) {
        const lines = piece.split("\n");
        lines[0] = unread + lines[0];
        unread = lines.pop() ?? "";
        if (unread.length > MAX_REPLY_CHARS) return "Its picture was too large.";
        for (const line of lines) {
          const reply = browserReply.safeParse(parseJson(line)).data;
          if (reply) this.awaited?.resolve(reply);
          else if (!/^\s+at /.test(line)) other = tailOf(`${other}\n${line}`, 1000);
        }
      }
      return other.trim();
    } finally {
      await removeTree(folder);
    }
  }
}

async function launchOf(
  { sandbox, chromium, chatId, secrets }: BrowserPlace,
  folder: string,
  occupant: Occupant,
): Promise<Launch> {
  const { resolve } = createRequire(import.meta.url);
  const driver = `${HOME_OF_DRIVER}/driver.mjs`;
  const program = await realpath(chromium);
  const mounts = [
    writable(TMP, folder),
    ...outermost([process.execPath, dirname(program), "/var/cache/fontconfig"]).map((path) => readOnly(path)),
    readOnly(driver, resolve("#browser-driver")),
    readOnly(
      `${HOME_OF_DRIVER}/node_modules/playwright-core`,
      dirname(resolve("playwright-core/package.json")),
    ),
  ];
  const enclosure = { readable: [], writable: [], secrets, mounts, sharesNetwork: true };
  const launch = sandbox.enclose([process.execPath, driver, program], enclosure);
  if (!sandbox.networks) throw new Error("The chat has no network of its own.");
  return sandbox.networks.moveInto(
    chatId,
    { ...launch, env: { ...launch.env, HOME: TMP, LC_ALL: "C.UTF-8" } },
    occupant,
  );
}
