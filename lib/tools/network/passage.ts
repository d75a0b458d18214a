import type { Socket } from "node:net";
import { describeError, errorCode } from "@/lib/common/text";
import { CodedError } from "@/lib/engine/coded-error";
import { formatHost, type Host, isAmong, isLoopbackName, nameFor } from "@/lib/protocol/hosts";
import { LIMITS } from "@/lib/protocol/limits";
import type { HostTraffic } from "@/lib/protocol/payloads";
import { dial, type Line, type Use, type WayOut } from "./dial";

const TOLD_PROBLEMS = 5;
const LISTED_HOSTS = 100;

/** A connection's host, and the bytes that it had carried before it came to this passage. */
interface Counted {
  host: string;
  sent: number;
  received: number;
}

export interface Opening {
  hosts: string[];
  /** Every public host is open too, on the usual ports. */
  isPublicOpen: boolean;
}

export interface PassageTerms {
  way: WayOut;
  /** What is open at this moment, so a revoked rule also holds for a job that runs. */
  opening(): Promise<Opening>;
  /** What the model can do about a host that isn't open. */
  advice(host: string): string;
}

/** One call's way out of its chat's network: the hosts that it may reach, and what it sent to them. */
export class Passage {
  hasRefused = false;
  private readonly sockets = new Map<Socket, Counted>();
  private readonly ended = new Map<string, HostTraffic>();
  private readonly problems = new Map<string, string>();
  private readonly closer = new AbortController();

  constructor(private readonly terms: PassageTerms) {}

  opening(): Promise<Opening> {
    return this.terms.opening();
  }

  async isOpen(host: Required<Host>): Promise<boolean> {
    const isUsual = nameFor(host) === host.name && !isLoopbackName(host.name);
    const { hosts, isPublicOpen } = await this.opening();
    return (isPublicOpen && isUsual) || isAmong(formatHost(host), hosts);
  }

  /** Whether a name of the loopback can stand for this machine. Otherwise it means the chat's own network. */
  mayMeanMachine(host: Required<Host>): boolean {
    return this.terms.way.WEFT_FETCH_ALLOW.includes(formatHost(host));
  }

  /** For a host that `isOpen`. */
  async connect(host: Required<Host>, use: Use): Promise<Line> {
    const timeout = AbortSignal.timeout(LIMITS.connectMs);
    const name = nameFor(host);
    try {
      const line = await dial(host, use, this.terms.way, AbortSignal.any([this.closer.signal, timeout]));
      this.count(line.socket, { host: name, sent: 0, received: 0 });
      return line;
    } catch (error) {
      if (errorCode(error) === "address_refused") throw this.refuse(host, describeError(error));
      const why = timeout.aborted
        ? `It didn't answer within ${LIMITS.connectMs / 1000} s.`
        : describeError(error);
      throw new Error(this.note(host, `${name} is open, but can't be reached: ${why}`));
    }
  }

  /** Keeps the reason for the model, and returns the error for the program. */
  refuse(host: Host, why?: string): CodedError {
    this.hasRefused = true;
    const name = nameFor(host);
    const closed = isLoopbackName(host.name)
      ? `Nothing listens at ${name} in this chat's own network, and the user's machine is not open.`
      : `The host ${name} is not open, so nothing was sent to it.`;
    return new CodedError("address_refused", this.note(host, why ?? `${closed} ${this.terms.advice(name)}`));
  }

  /** What went wrong since the last time, as lines for the model. `isWanted` chooses by the host's name. */
  takeProblems(isWanted: (name: string) => boolean = () => true): string[] {
    const wanted = [...this.problems].filter(([name]) => isWanted(name));
    this.problems.clear();
    const rest = wanted.slice(TOLD_PROBLEMS).map(([name]) => name);
    return [
      ...wanted.slice(0, TOLD_PROBLEMS).map(([, why]) => why),
      ...(rest.length > 0 ? [`Not reached either: ${rest.slice(0, TOLD_PROBLEMS).join(", ")}`] : []),
    ].map((line) => `[${line}]`);
  }

  traffic(): HostTraffic[] {
    const totals = new Map(this.ended);
    for (const [socket, counted] of this.sockets) addTo(totals, counted, socket);
    return [...totals.values()];
  }

  /** Ends this passage. Its connections to hosts that are open to the next go on there. */
  async handOver(next: Passage | undefined): Promise<void> {
    const open = (await next?.opening())?.hosts ?? [];
    for (const [socket, { host }] of this.sockets) {
      if (!isAmong(host, open)) continue;
      this.sockets.delete(socket);
      next?.count(socket, { host, sent: socket.bytesWritten, received: socket.bytesRead });
    }
    this.close();
  }

  close(): void {
    this.closer.abort();
    for (const socket of this.sockets.keys()) socket.destroy();
  }

  private note(host: Host, why: string): string {
    if (!this.closer.signal.aborted && this.problems.size < LISTED_HOSTS)
      this.problems.set(nameFor(host), why);
    return why;
  }

  private count(socket: Socket, counted: Counted): void {
    this.sockets.set(socket, counted);
    // A browser's connection can pass through many.
    socket
      .setMaxListeners(0)
      .once("close", () => this.sockets.delete(socket) && addTo(this.ended, counted, socket));
  }
}

function addTo(
  totals: Map<string, HostTraffic>,
  counted: Counted,
  { bytesWritten, bytesRead }: Socket,
): void {
  const [sent, received] = [bytesWritten - counted.sent, bytesRead - counted.received];
  if (counted.sent > 0 && sent + received === 0) return;
  const host = totals.has(counted.host) || totals.size < LISTED_HOSTS ? counted.host : "others";
  const { sent_bytes = 0, received_bytes = 0 } = totals.get(host) ?? {};
  totals.set(host, { host, sent_bytes: sent_bytes + sent, received_bytes: received_bytes + received });
}
