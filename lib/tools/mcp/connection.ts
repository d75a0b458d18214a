import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { ErrorCode, McpError, ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import { isRecord } from "@/lib/common/json";
import { describeError, keepEnds } from "@/lib/common/text";
import { CodedError } from "@/lib/engine/coded-error";
import { LIMITS } from "@/lib/protocol/limits";
import { proxyVariables } from "../commands/environment";
import { MCP_EFFECT } from "../effect";
import type { Tool, ToolContext, ToolRun } from "../tool";
import { type McpConfig, secretsOf } from "./config";
import { explainFailure, httpStatusOf } from "./failures";
import { toolName } from "./names";
import { callResult, imagesOf, outputOf } from "./results";
import { checkerOf } from "./validation";
import { type Variables, withVariables } from "./variables";

const CONNECT_MS = 30_000;
const MAX_LIST_PAGES = 100;
const INSTRUCTION_CHARS = 8000;
/** For members, in place of a cause that may hold the server's address or quote its program. */
const WITHHELD = "An admin finds the cause in Settings.";

/** The SDK's own schema refuses a whole list for one odd tool. */
const toolPage = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });

/** One entry of a server's list: a tool, or the reason why it can't be one. */
export type ListedTool = { name: string; description: string } & ({ tool: Tool } | { problem: string });

export interface ConnectionOptions {
  variables: Variables;
  /** How long a call may go without an answer or a word of progress. */
  silenceMs?: number;
}

/** One MCP server. It connects when needed, and again after the connection was lost. */
export class McpConnection {
  private client: Promise<Client> | undefined;
  /** Clients whose session has expired, and which calls may still be waiting on. */
  private readonly retired = new Set<Client>();
  private calls = 0;
  private closed = false;
  private secrets: string[] = [];
  private lastList = "";
  /** The last list. It stays while the server is down, so that the prompt doesn't change. */
  listed: ListedTool[] = [];
  /** Settles when a changed list has been read. */
  listing: Promise<void> = Promise.resolve();
  status: "unused" | "connected" | "failed" = "unused";
  error: string | undefined;

  constructor(
    private readonly name: string,
    private readonly config: McpConfig,
    private readonly options: ConnectionOptions,
  ) {}

  connect(): Promise<Client> {
    if (this.closed)
      return Promise.reject(
        new CodedError("tool_removed", `The MCP server ${this.name} has been removed or changed.`),
      );
    this.client ??= this.open().catch((error: unknown) => {
      this.fail(describeError(error));
      throw this.failure(describeError(error));
    });
    return this.client;
  }

  async close(): Promise<void> {
    this.closed = true;
    const client = await this.client?.catch(() => undefined);
    await Promise.allSettled([client, ...this.retired].map((open) => open?.close()));
  }

  private async open(type = this.config.type): Promise<Client> {
    const { config, used } = withVariables(this.config, this.options.variables);
    this.secrets = [...Object.values(secretsOf(config)), ...used];
    const client = new Client({ name: "weft", version: "1" });
    let stderr = "";
    try {
      const transport = transportOf({ ...config, type });
      if (transport instanceof StdioClientTransport) {
        transport.stderr?.on("data", (chunk: Buffer) => {
          stderr = (stderr + chunk).slice(-4000);
        });
      }
      client.setNotificationHandler(ToolListChangedNotificationSchema, () => {
        this.listing = this.listing.then(() => this.readList(client)).catch(() => {});
      });
      await client.connect(transport, { signal: AbortSignal.timeout(CONNECT_MS) });
      await this.readList(client);
    } catch (error) {
      void client.close().catch(() => {});
      // A server of the older transport refuses the POST that the newer begins with.
      const mayBeOlder = !type && [404, 405].includes(httpStatusOf(error) ?? 0);
      const older = mayBeOlder && (await this.open("sse").catch(() => undefined));
      if (older) return older;
      throw new Error(explainFailure(error, config, this.secrets, stderr));
    }
    this.status = "connected";
    this.error = undefined;
    client.onclose = (): void => {
      if (!this.retired.delete(client))
        this.fail(explainFailure("The connection closed.", config, this.secrets, stderr));
    };
    return client;
  }

  private failure(why: string): CodedError {
    return new CodedError("mcp_failed", `The MCP server ${this.name} failed: ${why}`);
  }

  private fail(reason: string): void {
    this.client = undefined;
    this.status = "failed";
    this.error = reason;
  }

  private async readList(client: Client): Promise<void> {
    const entries: unknown[] = [];
    let cursor: string | undefined;
    for (let page = 0; page === 0 || (cursor && page < MAX_LIST_PAGES); page++) {
      const reply = await client
        .request({ method: "tools/list", params: { cursor } }, toolPage, { timeout: CONNECT_MS })
        .catch((error: unknown) => {
          if (error instanceof McpError && error.code === ErrorCode.MethodNotFound)
            return { tools: [], nextCursor: null };
          throw error;
        });
      entries.push(...reply.tools);
      cursor = reply.nextCursor || undefined;
    }
    const said = client.getInstructions()?.trim();
    const instructions =
      said && `The MCP server ${this.name} says of its tools:\n\n${keepEnds(said, INSTRUCTION_CHARS)}`;
    const list = JSON.stringify([entries, instructions]);
    if (list === this.lastList) return;
    this.lastList = list;
    const names = new Set<string>();
    this.listed = entries.map((entry, index) =>
      this.adapt(isRecord(entry) ? entry : {}, index, names, instructions),
    );
    if (cursor)
      this.listed.push({
        name: "further tools",
        description: "",
        problem: `The list goes on past ${MAX_LIST_PAGES} pages.`,
      });
  }

  private adapt(
    entry: Record<string, unknown>,
    index: number,
    names: Set<string>,
    instructions?: string,
  ): ListedTool {
    const { name, inputSchema, execution } = entry;
    const description = typeof entry.description === "string" ? entry.description : "";
    if (typeof name !== "string" || !name)
      return { name: `tool ${index + 1}`, description, problem: "It has no name." };
    if (names.has(name)) return { name, description, problem: "The server lists this name twice." };
    names.add(name);
    if (isRecord(execution) && execution.taskSupport === "required")
      return { name, description, problem: "It runs only as an MCP task, which Weft doesn't support." };
    const schema = isRecord(inputSchema) ? inputSchema : { type: "object" };
    const { $schema: _, ...parameters } = schema;
    const tool: Tool = {
      definition: { name: toolName(this.name, name), description, parameters },
      effect: () => MCP_EFFECT,
      instructions,
      findProblem: checkerOf(schema),
      timeoutMs: () => LIMITS.toolMaxMs,
      run: (input, context) => this.call(name, input, context),
    };
    return { name, description, tool };
  }

  private async *call(name: string, input: unknown, context: ToolContext): ToolRun {
    const { signal } = context;
    const timeout = this.options.silenceMs ?? LIMITS.toolDefaultMs;
    const request = { method: "tools/call", params: { name, arguments: isRecord(input) ? input : {} } };
    // Without a listener, the SDK doesn't ask for progress.
    const options = { signal, timeout, resetTimeoutOnProgress: true, onprogress: (): void => {} };
    for (let isRenewed = false; ; isRenewed = true) {
      const connecting = this.connect();
      const client = await connecting.catch((error: unknown) => {
        throw context.confinement && !this.closed ? this.failure(WITHHELD) : error;
      });
      this.calls++;
      try {
        const result = await client.request(request, callResult, options);
        const images = await imagesOf(result, context);
        yield outputOf(result, images);
        const shown = images.size > 0 && { images: [...images.values()] };
        return {
          ...shown,
          ...(result.isError ? { status: "failed", code: "tool_failed" } : { status: "completed" }),
        };
      } catch (error) {
        if (error instanceof McpError && error.code === ErrorCode.RequestTimeout && !signal.aborted)
          return {
            status: "timeout",
            code: "timed_out",
            note: `[Stopped after ${timeout / 1000} s without an answer or any progress.]`,
          };
        if (isRenewed || !isExpiredSession(error, client)) {
          const isWithheld = context.confinement && !(error instanceof McpError);
          throw this.failure(isWithheld ? WITHHELD : explainFailure(error, this.config, this.secrets));
        }
        // The server refused the request unseen, so sending it again runs nothing twice.
        this.retired.add(client);
        if (this.client === connecting) this.client = undefined;
      } finally {
        if (--this.calls === 0) for (const old of this.retired) void old.close().catch(() => {});
      }
    }
  }
}

function transportOf({ command, args, env, cwd, url = "", type, headers }: McpConfig): Transport {
  if (command)
    return new StdioClientTransport({
      command,
      args,
      cwd,
      env: { ...proxyVariables(), ...env },
      stderr: "pipe",
    });
  const address = new URL(url);
  const isOlder = type ? type === "sse" : address.pathname.endsWith("/sse");
  return new (isOlder ? SSEClientTransport : StreamableHTTPClientTransport)(address, {
    requestInit: { headers },
  });
}

/** The protocol says 404, and the reference server says 400. */
function isExpiredSession(error: unknown, client: Client): boolean {
  const status = httpStatusOf(error);
  return (
    client.transport?.sessionId !== undefined &&
    (status === 404 || (status === 400 && /session|initialized/i.test(describeError(error))))
  );
}
