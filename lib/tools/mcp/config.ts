import { z } from "zod";

const line = z.string().regex(/^[^\0]*$/, "can't contain a NUL character");
const values = z.record(line, z.union([line, z.number(), z.boolean()]).transform(String));

const disabled = z.boolean().optional().describe("A disabled server is left out");

const stdio = z.object({
  disabled,
  command: line.trim().min(1),
  args: z.array(z.union([line, z.number()]).transform(String)).optional(),
  env: values.optional(),
  cwd: line.optional(),
});

const http = z.object({
  disabled,
  type: z
    .string()
    .regex(/^(?!sse$)/, "the older SSE transport isn't supported; use the server's Streamable HTTP address")
    .optional(),
  url: z.url({ protocol: /^https?$/ }),
  headers: values.optional(),
});

export const mcpConfig = z.union([stdio, http], {
  error: "needs a command (with args and env) or an http(s) url (with headers) that speaks Streamable HTTP",
});

export type McpConfig = z.infer<typeof mcpConfig>;
