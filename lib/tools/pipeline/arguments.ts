import { isRecord, parseJson } from "@/lib/common/json";
import { portableName, type Shape } from "@/lib/common/json-schema";
import { ellipsize } from "@/lib/common/text";
import { closestName } from "../near-miss";

/** What other agents' tools call our arguments, where spelling gives no hint. */
const OTHER_NAMES = new Map([
  ["command", "cmd"],
  ["cwd", "workdir"],
  ["directory", "workdir"],
  ["filename", "file_path"],
  ["query", "pattern"],
  ["regex", "pattern"],
  ["text", "content"],
]);

/** A value in the form that its shape asks for, wherever its meaning is plain. All else stays as it is. */
export function coerce(value: unknown, shape: Shape): unknown {
  const options = shape.anyOf ?? [shape];
  const fitting = options.filter((option) => hasType(value, option));
  if (fitting.length === 1 && fitting[0]) return coerceInside(value, fitting[0]);
  if (fitting.length > 1 || value === null) return value;
  for (const option of options) {
    const converted = convert(value, option);
    if (hasType(converted, option)) return coerceInside(converted, option);
  }
  return value;
}

function hasType(value: unknown, { type }: Shape): boolean {
  if (type === "integer") return Number.isInteger(value);
  if (type === "array") return Array.isArray(value);
  return type === "object" ? isRecord(value) : !type || typeof value === type;
}

function convert(value: unknown, { type }: Shape): unknown {
  // Parsing has already lost how a fraction or a huge number was spelled.
  if (type === "string")
    return Number.isSafeInteger(value) || typeof value === "boolean" ? String(value) : value;
  if (type === "boolean")
    return parseJson(value === 0 || value === 1 ? String(value === 1) : String(value).toLowerCase());
  const parsed = typeof value === "string" ? parseJson(value.replace(/^\s*\+?0*(?=\d)/, "")) : value;
  if (type === "array")
    return Array.isArray(parsed) || (/^\s*\[/.test(String(value).slice(0, 20)) && !isRecord(value))
      ? parsed
      : [value];
  return typeof parsed === "number" && Math.abs(parsed) > Number.MAX_SAFE_INTEGER ? value : parsed;
}

function coerceInside(value: unknown, shape: Shape): unknown {
  if (typeof value === "string" && !shape.enum?.includes(value))
    return shape.enum?.find((option) => option.toLowerCase() === value.trim().toLowerCase()) ?? value;
  if (Array.isArray(value)) return value.map((item) => coerce(item, shape.items ?? {}));
  if (!isRecord(value)) return value;
  const properties = Object.entries(shape.properties ?? {});
  return Object.fromEntries(
    Object.entries(value).flatMap(([given, inner]) => {
      const [name, own] =
        properties.find(([known]) => known === given) ??
        properties.find(([known]) => portableName(known) === given) ??
        [];
      if (name === undefined || !own) return [[given, coerce(inner, shape.values ?? {})]];
      return meansNotGiven(inner, own) && !shape.required?.includes(name) ? [] : [[name, coerce(inner, own)]];
    }),
  );
}

function meansNotGiven(value: unknown, shape: Shape): boolean {
  if (value === null) return !shape.nullable && Boolean(shape.type || shape.anyOf);
  return (
    (value === "" || value === "null") && !(shape.anyOf ?? [shape]).some((option) => hasType(value, option))
  );
}

/** Names the arguments that a tool doesn't have. Dropping one could change what the call does. */
export function unknownArguments(value: unknown, shape: Shape, path = ""): string | undefined {
  if (Array.isArray(value))
    return value
      .map((item, index) => unknownArguments(item, shape.items ?? {}, `${path}${index}.`))
      .find(Boolean);
  if (!isRecord(value) || !shape.properties) return undefined;
  const { properties, open } = shape;
  const known = Object.keys(properties);
  // Inside, an object that names no property is a free-form map.
  const unknown =
    open || (path && known.length === 0) ? [] : Object.keys(value).filter((name) => !known.includes(name));
  if (unknown.length === 0)
    return known
      .map((name) => unknownArguments(value[name], properties[name] ?? {}, `${path}${name}.`))
      .find(Boolean);

  const named = unknown.slice(0, 5).map((name) => {
    const meant = known.find((other) => other === OTHER_NAMES.get(name)) ?? closestName(name, known);
    return JSON.stringify(path + ellipsize(name, 100)) + (meant ? ` (did you mean ${meant}?)` : "");
  });
  return `there is no argument ${named.join(" or ")}, so nothing was run. It takes ${known.join(", ") || "no arguments"}`;
}
