/** Valid JSON Schemas that some server refuses as they stand. */
export const ODD_SCHEMAS = {
  empty: {},
  no_properties: { type: "object" },
  limits: {
    type: "object",
    properties: {
      a: { type: "string", pattern: "\\S", maxLength: 10_000, format: "uri" },
      b: { type: "array", maxItems: 100_000 },
    },
  },
  any_value: {
    type: "object",
    properties: { a: {}, b: true, c: false, d: { description: "Anything" }, e: { type: "null" } },
    required: ["a", "missing"],
  },
  type_list: {
    type: "object",
    properties: {
      a: { type: ["string", "integer", "null"] },
      b: { enum: [1, "a", null] },
      c: { const: { x: 1 } },
    },
  },
  recursive: {
    $ref: "#/$defs/node",
    $defs: {
      node: {
        type: "object",
        properties: { children: { type: "array", items: { $ref: "#/$defs/node" } }, self: { $ref: "#" } },
      },
    },
  },
  top_union: {
    oneOf: [
      { properties: { a: { type: "string" } }, required: ["a"] },
      { properties: { b: { type: "number" } }, required: ["b"] },
    ],
  },
  all_of: {
    allOf: [
      { type: "object", properties: { a: { type: "integer", exclusiveMinimum: 0 } } },
      { properties: { b: { not: { type: "string" } } } },
    ],
  },
  tuple: {
    type: "object",
    properties: {
      a: { type: "array", prefixItems: [{ type: "string" }, { type: "number" }], items: false },
      b: { items: [{ type: "string" }] },
    },
  },
  maps: {
    type: "object",
    properties: {
      "odd name/é": {
        type: "object",
        additionalProperties: { type: "string" },
        propertyNames: { pattern: "^(?!x)" },
      },
      far: { $ref: "https://example.invalid/a.json" },
    },
  },
};
