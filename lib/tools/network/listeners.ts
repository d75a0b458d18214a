import type { Socket } from "node:net";
import { LIMITS } from "@/lib/protocol/limits";
import type { InNetwork } from "./chat-networks";
import { connectTo } from "./dial";
import { ProcessSockets } from "./process-sockets";

/** The ports on which one job accepts connections, in its chat's network or in the machine's. */
export class Listeners {
  private job: (InNetwork & { sockets: ProcessSockets }) | undefined;

  follow(pid: number, { connect = connectTo }: Partial<InNetwork>): void {
    this.job = { sockets: new ProcessSockets(pid), connect };
  }

  async ports(): Promise<number[]> {
    const listening = (await this.job?.sockets.listening()) ?? [];
    return [...new Set(listening.map(({ port }) => port))].slice(0, LIMITS.portsOfJob);
  }

  /** A port that the job has given up may be another program's by now, so it is looked up each time. */
  async connect(port: number): Promise<Socket> {
    const found = (await this.job?.sockets.listening())?.find((listener) => listener.port === port);
    if (!found || !this.job) throw new Error(`The job no longer listens on port ${port}.`);
    return this.job.connect(found.address, port);
  }
}
