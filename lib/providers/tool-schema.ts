import { portableName, type Shape, shapeOfArguments } from "@/lib/common/json-schema";
import type { ToolDefinition } from "@/lib/protocol/messages";

type Schema = Record<string, unknown>;

/** Grammars need a type for every value, and OpenAI and Gemini need `items` for every array. */
const ANY_SCALAR_OR_OBJECT: Schema[] = ["string", "number", "boolean", "object"].map((type) => ({ type }));
const ANY_VALUE = [...ANY_SCALAR_OR_OBJECT, { type: "array", items: { anyOf: ANY_SCALAR_OR_OBJECT } }];

const MAX_CONVERTED = 1000;
/** By their JSON, because each task reads its definitions anew from the Trace. */
const converted = new Map<string, ToolDefinition>();

/**
 * A tool with its schema in the few keywords that every server takes. llama.cpp turns a schema into
 * a grammar and Gemini into a type of its own, and each refuses a request over what it can't convert.
 */
export function portableTool(tool: ToolDefinition): ToolDefinition {
  const key = JSON.stringify(tool);
  const portable = converted.get(key) ?? {
    ...tool,
    parameters: {
      type: "object",
      properties: {},
      ...schemaOf({ ...shapeOfArguments(tool.parameters), description: undefined }),
    },
  };
  if (converted.size >= MAX_CONVERTED) converted.clear();
  converted.set(key, portable);
  return portable;
}

function schemaOf({
  type,
  anyOf,
  description,
  enum: values,
  items,
  properties = {},
  required = [],
}: Shape): Schema {
  const described = description ? { description } : {};
  if (!type) return { anyOf: anyOf?.map(schemaOf) ?? ANY_VALUE, ...described };
  const names = Object.keys(properties);
  const demanded = names.filter((name) => required.includes(name)).map(portableName);
  return {
    type,
    ...described,
    ...(values && { enum: values }),
    ...(type === "array" && { items: schemaOf(items ?? {}) }),
    ...(names.length > 0 && {
      properties: Object.fromEntries(
        Object.entries(properties).map(([name, shape]) => [portableName(name), schemaOf(shape)]),
      ),
    }),
    ...(demanded.length > 0 && { required: [...new Set(demanded)] }),
  };
}
