import { isRecord } from "./json";
import { ellipsize } from "./text";

const TYPES = ["string", "integer", "number", "boolean", "array", "object"] as const;

/** What a JSON Schema says about the form of a value. Without `type` or `anyOf`, any value fits. */
export interface Shape {
  type?: (typeof TYPES)[number];
  anyOf?: Shape[];
  nullable?: boolean;
  /** The schema's own, followed by the constraints that a shape can't express. */
  description?: string;
  enum?: string[];
  items?: Shape;
  properties?: Record<string, Shape>;
  required?: string[];
  /** The object takes properties besides those that it names. */
  open?: boolean;
  /** The shape of those. */
  values?: Shape;
}

type Schema = Record<string, unknown>;

const MAX_DEPTH = 8;
/** References can make a small schema describe a huge tree. */
const MAX_NODES = 2000;
const HINTS = [
  "default",
  "format",
  "pattern",
  "minimum",
  "maximum",
  "exclusiveMinimum",
  "exclusiveMaximum",
  "multipleOf",
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
  "uniqueItems",
];
const TOO_OBVIOUS = /^(min(Length|Items) [01]|pattern "\\\\S"|m..imum -?9007199254740991)$/;

/** The shape of a tool's arguments, which is always one object, whatever the schema's own form. */
export function shapeOfArguments(schema: Schema): Shape {
  const shape = new ShapeReader(schema).read(schema, [schema], 0);
  const objects = (shape.anyOf ?? [shape]).filter(({ type }) => type === "object");
  if (objects.length === 0) return { type: "object", open: true };
  return objects.map(withRequiredProperties).reduce((all, other) => ({
    type: "object",
    properties: mergeProperties(all, other, (a, b) => union([a, b])),
    required: all.required?.filter((name) => other.required?.includes(name)),
    open: all.open || other.open,
  }));
}

/** A schema may require a property that it doesn't describe. */
function withRequiredProperties(shape: Shape): Shape {
  const { properties, required = [] } = shape;
  const undescribed = required.filter((name) => !Object.hasOwn(properties ?? {}, name));
  if (undescribed.length === 0) return shape;
  const added = Object.fromEntries(undescribed.map((name) => [name, shape.values ?? {}]));
  return { ...shape, properties: { ...properties, ...added }, open: shape.open || !properties };
}

/** A property's name in the characters that every provider takes. A number keeps changed names apart. */
export function portableName(name: string): string {
  if (/^[\w.-]{1,64}$/.test(name)) return name;
  const mark = [...name].reduce((hash, char) => (hash * 31 + (char.codePointAt(0) ?? 0)) % 9973, 0);
  return `${name.replace(/[^\w.-]/g, "_").slice(0, 59)}_${mark}`;
}

class ShapeReader {
  private nodes = 0;

  constructor(private readonly root: Schema) {}

  /** `open` holds the schemas being read, so that a recursive one ends. */
  read(schema: unknown, open: Schema[], depth: number): Shape {
    if (!isRecord(schema) || ++this.nodes > MAX_NODES || depth > MAX_DEPTH || open.length > 4 * MAX_DEPTH)
      return {};
    const inner = (other: unknown): Shape => this.read(other, [...open, schema], depth);
    const target = this.follow(schema.$ref);
    const conditional = [schema.then, schema.else, ...Object.values(Object(schema.dependentSchemas))];
    return [
      ...(target ? [open.includes(target) ? { type: typesOf(target)[0], open: true } : inner(target)] : []),
      ...listOf(schema.allOf).map(inner),
      ...[schema.anyOf, schema.oneOf].filter(Array.isArray).map((options) => union(options.map(inner))),
      ...conditional.filter(isRecord).map((branch) => ({ ...inner(branch), required: [] })),
    ].reduce(
      intersect,
      this.readOwn(schema, (other) => this.read(other, [...open, schema], depth + 1)),
    );
  }

  private readOwn(schema: Schema, child: (schema: unknown) => Shape): Shape {
    const values = valuesOf(schema);
    const strings = values?.filter((value) => typeof value === "string");
    const options = typesOf(schema).map((type): Shape => {
      if (type === "string")
        return { type, enum: strings?.includes("") || !strings?.length ? undefined : strings };
      if (type === "array") {
        const items = [...listOf(schema.prefixItems), ...[schema.items].flat()].filter(isRecord);
        return { type, items: items.length > 0 ? union(items.map(child)) : {} };
      }
      if (type !== "object") return { type };
      const named = isRecord(schema.properties) ? Object.entries(schema.properties) : undefined;
      return {
        type,
        properties:
          named &&
          Object.fromEntries(
            named.filter(([, own]) => own !== false).map(([name, own]) => [name, child(own)]),
          ),
        required: listOf(schema.required).map(String),
        values: isRecord(schema.additionalProperties) ? child(schema.additionalProperties) : undefined,
        open: Boolean(
          schema.additionalProperties || schema.patternProperties || schema.unevaluatedProperties,
        ),
      };
    });
    const nullable =
      [schema.type].flat().includes("null") || schema.nullable === true || values?.includes(null);
    const listed = values && !(options.length === 1 && options[0]?.enum) ? values : undefined;
    return {
      ...(options.length > 1 ? { anyOf: options } : options[0]),
      nullable,
      description: describe(schema, listed),
    };
  }

  private follow(reference: unknown): Schema | undefined {
    if (typeof reference !== "string" || !/^#(\/|$)/.test(reference)) return undefined;
    const target = reference
      .split("/")
      .slice(1)
      .map((step) => unescape(step).replaceAll("~1", "/").replaceAll("~0", "~"))
      .reduce<unknown>((node, step) => Object(node)[step], this.root);
    return isRecord(target) ? target : undefined;
  }
}

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

function valuesOf(schema: Schema): unknown[] | undefined {
  return "const" in schema ? [schema.const] : Array.isArray(schema.enum) ? schema.enum : undefined;
}

function typesOf(schema: Schema): NonNullable<Shape["type"]>[] {
  const implied = [
    (schema.properties || schema.required) && "object",
    (schema.items || schema.prefixItems) && "array",
    ...(valuesOf(schema) ?? []).map((value) =>
      value === null ? "null" : Array.isArray(value) ? "array" : typeof value,
    ),
  ];
  const named: unknown[] = schema.type ? [schema.type].flat() : implied;
  return TYPES.filter((type) => named.includes(type));
}

function describe(schema: Schema, values: unknown[] | undefined): string | undefined {
  const hints = HINTS.filter((name) => schema[name] != null)
    .map((name) => `${name} ${ellipsize(JSON.stringify(schema[name]), 200)}`)
    .filter((hint) => !TOO_OBVIOUS.test(hint));
  if (values?.some((value) => value !== null))
    hints.unshift(`one of ${ellipsize(JSON.stringify(values), 1000)}`);
  const own = typeof schema.description === "string" ? schema.description : "";
  return `${own}${hints.length > 0 ? ` (${hints.join(", ")})` : ""}`.trim() || undefined;
}

function union(shapes: Shape[]): Shape {
  const nullable = shapes.some((shape) => shape.nullable);
  const typed = shapes.filter(({ type, anyOf, nullable: orNull }) => type || anyOf || !orNull);
  const options = [
    ...new Map(
      typed.flatMap((shape) => shape.anyOf ?? shape).map((shape) => [JSON.stringify(shape), shape]),
    ).values(),
  ];
  if (options.some(({ type }) => !type)) return { nullable };
  if (options.length > 1 && options.every((option) => option.enum))
    return { type: "string", enum: [...new Set(options.flatMap((option) => option.enum ?? []))], nullable };
  return { ...(options.length > 1 ? { anyOf: options } : options[0]), nullable };
}

function intersect(a: Shape, b: Shape): Shape {
  const description = a.description ?? b.description;
  if (!a.type && !a.anyOf) return { ...b, nullable: a.nullable || b.nullable, description };
  if (a.anyOf) return a;
  if (b.anyOf) {
    const fitting = b.anyOf.filter(({ type }) => type === a.type);
    return fitting.length > 0 ? { ...union(fitting.map((option) => intersect(a, option))), description } : a;
  }
  if (a.type !== "object")
    return { ...a, description, enum: a.enum ?? b.enum, items: a.items && intersect(a.items, b.items ?? {}) };
  return {
    ...a,
    description,
    properties: mergeProperties(a, b, intersect),
    required: [...new Set([...(a.required ?? []), ...(b.required ?? [])])],
    open: a.open || b.open,
  };
}

function mergeProperties(a: Shape, b: Shape, merge: (a: Shape, b: Shape) => Shape): Shape["properties"] {
  if (!a.properties || !b.properties) return a.properties ?? b.properties;
  const merged = new Map(Object.entries(a.properties));
  for (const [name, shape] of Object.entries(b.properties)) {
    const known = merged.get(name);
    merged.set(name, known ? merge(known, shape) : shape);
  }
  return Object.fromEntries(merged);
}
