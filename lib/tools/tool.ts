import { z } from "zod";
import type { ToolResult } from "@/lib/engine/ports";
import type { Preview } from "@/lib/protocol/events";
import type { ToolDefinition } from "@/lib/protocol/messages";
import { describeIssues } from "@/lib/protocol/validation";
import type { Sandbox } from "./commands/sandbox";
import type { Workspace } from "./files/workspace";

export interface ToolContext {
  workspace: Workspace;
  sandbox: Sandbox;
  signal: AbortSignal;
  /** What the person who approved the call was shown. */
  shown?: Preview;
}

/** Yields output as it comes. What it throws becomes a failed output. */
export type ToolRun = AsyncGenerator<string, ToolResult | undefined>;

export interface Tool<Arguments = unknown> {
  definition: ToolDefinition;
  /** `files` tools run one after another, in call order. `read_only` ones run unasked by default. */
  traits: ("read_only" | "files")[];
  findProblem(input: unknown): string | undefined;
  run(input: Arguments, context: ToolContext): ToolRun;
  preview?(input: Arguments, context: ToolContext): Promise<Preview>;
  timeoutMs?(input: Arguments): number | undefined;
}

type Spec<Schema extends z.ZodType> = Omit<Tool<z.infer<Schema>>, "definition" | "findProblem"> & {
  name: string;
  description: string;
  schema: Schema;
};

export function defineTool<Schema extends z.ZodType>(spec: Spec<Schema>): Tool {
  const { name, description, schema, traits, run, preview, timeoutMs } = spec;
  const { $schema: _, ...parameters } = z.toJSONSchema(schema, { io: "input" });
  const parse = (input: unknown): z.infer<Schema> => schema.parse(withoutNulls(input));
  return {
    definition: { name, description, parameters },
    traits,
    findProblem(input): string | undefined {
      const { error } = schema.safeParse(withoutNulls(input));
      return error && describeIssues(error);
    },
    run: (input, context) => run(parse(input), context),
    preview: preview && ((input, context) => preview(parse(input), context)),
    timeoutMs: timeoutMs && ((input) => timeoutMs(parse(input))),
  };
}

/** Models often spell "not given" as null. */
function withoutNulls(input: unknown): unknown {
  return Object.fromEntries(Object.entries(Object(input)).filter(([, value]) => value !== null));
}

export const filePath = z
  .string()
  .min(1)
  .refine((path) => !/^~\/|\/$/.test(path), "must name a file, without ~")
  .describe("A path in the workspace, relative to it or absolute");
