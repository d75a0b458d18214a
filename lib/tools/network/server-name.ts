import { Duplex } from "node:stream";
import { createSecureContext, type SecureContext, TLSSocket } from "node:tls";

const HANDSHAKE_RECORD = 0x16;
const MAX_GREETING_BYTES = 128 * 1024;

export interface Greeting {
  isTls: boolean;
  serverName?: string;
}

let context: SecureContext | undefined;

/**
 * Reads a client's first bytes, and leaves them in the stream, which is then paused. A TLS server of
 * Node's own parses them, and is dropped as soon as it has the name or wants to answer.
 */
export function readGreeting(client: Duplex): Promise<Greeting> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let size = 0;
    let isSettled = false;
    function settle(greeting: Greeting): void {
      if (isSettled) return;
      isSettled = true;
      client.off("data", take).pause().unshift(Buffer.concat(chunks));
      setImmediate(() => parser.destroy());
      resolve(greeting);
    }
    const nameless = (): void => settle({ isTls: true });
    const wire = new Duplex({ read() {}, write: nameless });
    context ??= createSecureContext({ minVersion: "TLSv1" });
    const parser = new TLSSocket(wire, {
      isServer: true,
      secureContext: context,
      SNICallback: (name) => settle({ isTls: true, serverName: name.toLowerCase().replace(/\.$/, "") }),
    }).on("error", nameless);
    function take(chunk: Buffer): void {
      chunks.push(chunk);
      size += chunk.length;
      if (chunks[0]?.[0] !== HANDSHAKE_RECORD) settle({ isTls: false });
      else if (size > MAX_GREETING_BYTES) nameless();
      else wire.push(chunk);
    }
    client
      .on("data", take)
      .once("end", () => settle({ isTls: false }))
      .once("close", nameless);
    client.resume();
  });
}
