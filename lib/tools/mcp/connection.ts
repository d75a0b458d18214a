import { createHash } from "node:crypto";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import {
  type CallToolResult,
  CallToolResultSchema,
  type Tool as McpTool,
} from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { isRecord } from "@/lib/protocol/json";
import { LIMITS } from "@/lib/protocol/limits";
import { describeError, ellipsize, errorCode } from "@/lib/protocol/text";
import type { Tool, ToolRun } from "../tool";
import type { McpConfig } from "./config";

const CONNECT_MS = 30_000;
const MAX_LIST_PAGES = 20;

/** One MCP server. It connects when needed, and again after the connection was lost. */
export class McpConnection {
  private client: Promise<Client> | undefined;
  /** The last tools that it listed. They stay while it is down, so that the prompt doesn't change. */
  tools: Tool[] = [];
  status: "unused" | "connected" | "failed" = "unused";
  error: string | undefined;

  constructor(
    private readonly name: string,
    private readonly config: McpConfig,
  ) {}

  connect(): Promise<Client> {
    this.client ??= this.open();
    return this.client;
  }

  async close(): Promise<void> {
    const client = await this.client?.catch(() => undefined);
    await client?.close();
  }

  private async open(): Promise<Client> {
    const { config } = this;
    const client = new Client({ name: "weft", version: "1" });
    let complaint = "";
    const options = { signal: AbortSignal.timeout(CONNECT_MS) };
    try {
      const transport =
        "command" in config
          ? new StdioClientTransport({ ...config, stderr: "pipe" })
          : new StreamableHTTPClientTransport(new URL(config.url), {
              requestInit: { headers: config.headers, redirect: "error" },
            });
      if (transport instanceof StdioClientTransport) {
        transport.stderr?.on("data", (chunk: Buffer) => {
          complaint = (complaint + chunk).slice(-4000);
        });
      }
      await client.connect(transport, options);
      const listed: McpTool[] = [];
      for (
        let page = 0, cursor: string | undefined;
        page < MAX_LIST_PAGES && (page === 0 || cursor);
        page++
      ) {
        const reply = await client.listTools({ cursor }, options);
        listed.push(...reply.tools);
        cursor = reply.nextCursor;
      }
      this.tools = listed
        .filter((tool) => tool.execution?.taskSupport !== "required")
        .map((tool) => this.adapt(tool));
      this.status = "connected";
      this.error = undefined;
      client.onclose = () => this.fail("The connection closed.");
      return client;
    } catch (error) {
      void client.close().catch(() => {});
      if (errorCode(error) === "ENOENT") throw this.fail("Its program or folder wasn't found (ENOENT).");
      throw this.fail(
        complaint.trim()
          ? `${describeError(error)}. It said: ${complaint.trim().split("\n").slice(-3).join(" ")}`
          : error,
      );
    }
  }

  private fail(error: unknown): Error {
    this.client = undefined;
    this.status = "failed";
    this.error = this.describe(error);
    return new Error(`The MCP server ${this.name} failed: ${this.error}`);
  }

  /** A server may quote the secret that it rejects. */
  private describe(error: unknown): string {
    const secrets = Object.values(("command" in this.config ? this.config.env : this.config.headers) ?? {})
      .flatMap((value) => value.split(" "))
      .filter((value) => value.length >= 8);
    const code = errorCode(error);
    const text = describeError(error) + (code && !describeError(error).includes(code) ? ` (${code})` : "");
    return ellipsize(
      secrets.reduce((rest, secret) => rest.replaceAll(secret, "[secret]"), text),
      500,
    );
  }

  private adapt(tool: McpTool): Tool {
    const { $schema: _, ...parameters } = tool.inputSchema;
    return {
      definition: { name: toolName(this.name, tool.name), description: tool.description ?? "", parameters },
      // A server's own claim to be read-only isn't taken on trust.
      traits: [],
      findProblem: (input) => schemaProblem(parameters, input),
      run: (input, { signal }) => this.call(tool.name, input, signal),
    };
  }

  private async *call(name: string, input: unknown, signal: AbortSignal): ToolRun {
    const client = await this.connect();
    const params = { name, arguments: isRecord(input) ? input : {} };
    const result = await client
      .request({ method: "tools/call", params }, CallToolResultSchema, { signal, timeout: LIMITS.toolMaxMs })
      .catch((error: unknown) => {
        // An HTTP server that restarted has forgotten this session, so the next call starts a new one.
        if ("url" in this.config && !signal.aborted) void client.close().catch(() => {});
        throw new Error(`The MCP server ${this.name} failed: ${this.describe(error)}`);
      });
    yield outputOf(result);
    return { status: result.isError ? "failed" : "completed" };
  }
}

/** A name that every provider takes. A hash keeps names apart that had to be changed to fit. */
function toolName(server: string, tool: string): string {
  const name = `mcp__${server}__${tool}`;
  if (/^[\w-]{1,64}$/.test(name)) return name;
  return `${name.replace(/[^\w-]/g, "_").slice(0, 55)}_${createHash("sha256").update(name).digest("hex").slice(0, 8)}`;
}

/** A schema that doesn't compile leaves the checking to its server. */
function schemaProblem(schema: Record<string, unknown>, input: unknown): string | undefined {
  try {
    return new AjvJsonSchemaValidator().getValidator(schema)(input).errorMessage;
  } catch {
    return undefined;
  }
}

function outputOf({ content, structuredContent }: CallToolResult): string {
  const parts = content.map((part) => {
    if (part.type === "text") return part.text;
    if (part.type === "resource_link") return `[resource ${part.uri}]`;
    if (part.type === "resource")
      return "text" in part.resource ? part.resource.text : `[binary resource ${part.resource.uri}]`;
    return `[${part.type} of type ${part.mimeType}, which can't be shown]`;
  });
  return parts.length === 0 && structuredContent ? JSON.stringify(structuredContent) : parts.join("\n");
}
