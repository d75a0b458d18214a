import { z } from "zod";
import { notFound } from "@/lib/protocol/errors";
import manifest from "@/package.json";
import { type Operation, operation, type Spec } from "./operation";
import * as operations from "./operations";

const errorBody = z.object({
  error: z.object({ code: z.string(), message: z.string(), paths: z.array(z.string()).optional() }),
});

export const getOpenApi: Operation = operation(
  {
    method: "GET",
    path: "/api/openapi.json",
    access: "signed_in",
    summary: "This document",
    reply: z.looseObject({ openapi: z.string() }),
  },
  () => {
    const paths: Record<string, Record<string, unknown>> = {};
    const schemas: Schemas = {};
    schemas.Error = schemaOf(errorBody, schemas);
    for (const [operationId, { spec }] of Object.entries({ ...operations, getOpenApi })) {
      paths[spec.path] = {
        ...paths[spec.path],
        [spec.method.toLowerCase()]: { operationId, ...describe(spec, schemas) },
      };
    }
    return {
      openapi: "3.1.0",
      info: { title: "Weft", version: manifest.version },
      security: [{ token: [] }],
      components: {
        securitySchemes: { token: { type: "http", scheme: "bearer" } },
        schemas,
      },
      paths,
    };
  },
);

/** Answers every other path below /api in the API's own form. */
export const unknownRoute = operation(
  { method: "GET", path: "/api/*", access: "signed_in", summary: "Not found" },
  () => {
    throw notFound("route");
  },
);

type Schemas = Record<string, unknown>;

/** Schemas that have a name go into `named`, and are referred to there. */
function schemaOf(schema: z.core.$ZodType, named: Schemas): Schemas {
  const json = JSON.stringify(z.toJSONSchema(schema, { io: "input" }));
  const { $schema: _, $defs, ...rest } = JSON.parse(json.replaceAll('"#/$defs/', '"#/components/schemas/'));
  Object.assign(named, $defs);
  return rest;
}

function describe(spec: Spec, named: Schemas): object {
  const {
    summary,
    params = {},
    query = {},
    body,
    reply,
    status = 200,
    produces = "application/json",
    access,
  } = spec;
  const parameters = (shape: z.ZodRawShape, place: "path" | "query"): object[] =>
    Object.entries(shape).map(([name, schema]) => ({
      name,
      in: place,
      required: !z.safeParse(schema, undefined).success,
      schema: schemaOf(schema, named),
    }));
  return {
    summary,
    "x-access": access,
    ...(access === "anyone" && { security: [] }),
    parameters: [...parameters(params, "path"), ...parameters(query, "query")],
    ...(body && {
      requestBody: {
        required: !body.safeParse({}).success,
        content: { "application/json": { schema: schemaOf(body, named) } },
      },
    }),
    responses: {
      [status]: {
        description: "Success",
        ...(status !== 204 &&
          status !== 303 && { content: { [produces]: reply ? { schema: schemaOf(reply, named) } : {} } }),
      },
      default: {
        description: "An error that names its cause",
        content: { "application/json": { schema: { $ref: "#/components/schemas/Error" } } },
      },
    },
  };
}
