import { z } from "zod";
import { isUnavailable } from "@/db/errors";
import { describeIssues } from "@/lib/common/validation";
import { invalid, isRefused, notFound, type Refused } from "@/lib/protocol/errors";
import { LIMITS } from "@/lib/protocol/limits";
import { type Runtime, runtime } from "../runtime";
import { type Admitted, type AudienceOf, admit, type Declaration } from "./admit";
import { readJson } from "./body";

type Shape = z.ZodRawShape;

interface Description<
  Params extends Shape,
  Query extends Shape,
  Body extends z.ZodType,
  Reply extends z.ZodType,
> {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  summary: string;
  params?: Params;
  query?: Query;
  body?: Body;
  /** The body of success, which types the handler's result. In a stream or JSON Lines, it is one item. */
  reply?: Reply;
  /** The status of success; 200 unless given. */
  status?: number;
  /** The media type of a reply that isn't JSON. */
  produces?: string;
}

export type Spec = Description<Shape, Shape, z.ZodType, z.ZodType> & Declaration & { path: string };

interface Input<Params extends Shape, Query extends Shape, Body extends z.ZodType> {
  params: z.infer<z.ZodObject<Params>>;
  query: z.infer<z.ZodObject<Query>>;
  body: z.infer<Body>;
  request: Request;
}

type Result<Reply extends z.ZodType> = NoInfer<z.infer<Reply>> | Response;

/** What a caller gives and gets. It exists only as a type, from which the page's client is inferred. */
interface Signature {
  method: string;
  path: string;
  query: unknown;
  body: unknown;
  reply: unknown;
}

/** A Next.js route handler that knows its own description. */
export type Operation<Own extends Signature = Signature> = ((
  request: Request,
  context: { params: Promise<unknown> },
) => Promise<Response>) & {
  spec: Spec;
  signature?: Own;
};

/** Wraps a handler in all that routes share: the access checks, validation, and the form of errors. */
export function operation<
  Method extends Spec["method"],
  Path extends string,
  Who extends AudienceOf<Path>,
  Params extends Shape,
  Query extends Shape = Record<never, never>,
  Body extends z.ZodType = z.ZodUndefined,
  Reply extends z.ZodType = z.ZodVoid,
  InWorkspace extends boolean = false,
>(
  spec: Description<Params, Query, Body, Reply> &
    Declaration<Who, InWorkspace> & { method: Method; path: Path },
  handle: (
    input: Input<Params, Query, Body> & Admitted<Who, InWorkspace>,
    weft: Runtime,
  ) => Result<Reply> | Promise<Result<Reply>>,
): Operation<{
  method: Method;
  path: Path;
  query: z.input<z.ZodObject<Query>>;
  body: z.input<Body>;
  reply: z.infer<Reply>;
}> {
  const paramsSchema = z.object(spec.params);
  const querySchema = z.object(spec.query);

  async function respond(request: Request, rawParams: unknown, weft: Runtime): Promise<Response> {
    // Before anything else is looked at, so that no other refusal tells what exists.
    const admitted = await admit(spec, request, rawParams, weft);
    const params = paramsSchema.safeParse(rawParams ?? {});
    if (!params.success) throw notFound("resource");
    const query = querySchema.safeParse(Object.fromEntries(new URL(request.url).searchParams));
    if (!query.success) throw invalid(describeIssues(query.error));
    const maxBytes = spec.access === "anyone" ? LIMITS.strangerBodyBytes : LIMITS.bodyBytes;
    const body = spec.body?.safeParse(await readJson(request, maxBytes));
    if (body?.error) throw invalid(describeIssues(body.error));

    const input = { ...admitted, params: params.data, query: query.data, body: body?.data, request };
    const result = await handle(input as Parameters<typeof handle>[0], weft);
    if (result instanceof Response) return result;
    return spec.status === 204
      ? new Response(null, { status: 204 })
      : Response.json(result, { status: spec.status });
  }

  const handler = async (request: Request, context: { params: Promise<unknown> }): Promise<Response> => {
    const weft = runtime();
    const response = await respond(request, await context.params, weft).catch((error: unknown) =>
      errorResponse(error, weft, spec.path),
    );
    // What answers a command is too short to be worth compressing, which Next.js would do unless told.
    const caching = spec.status === 202 ? "no-store, no-transform" : "no-store";
    if (!response.headers.has("cache-control")) response.headers.set("cache-control", caching);
    response.headers.set("x-content-type-options", "nosniff");
    return response;
  };
  return Object.assign(handler, { spec });
}

export function errorResponse(error: unknown, { services }: Runtime, route: string): Response {
  const reply = (
    status: number,
    code: string,
    message: string,
    details: Refused["details"] = {},
  ): Response => {
    const { retry_after, set_cookie, ...more } = details;
    const headers = {
      ...(retry_after ? { "retry-after": String(retry_after) } : {}),
      ...(set_cookie && { "set-cookie": set_cookie }),
    };
    return Response.json({ error: { code, message, ...more } }, { status, headers });
  };
  if (isRefused(error)) return reply(error.status, error.code, error.message, error.details);
  if (Object(error).fileCode === "ENOSPC")
    return reply(507, "disk_full", "The disk is full, so nothing was changed.");
  if (isUnavailable(error)) {
    return reply(
      503,
      "database_unavailable",
      "The database is away or its disk is full. Tasks wait, and go on when it is back.",
    );
  }
  services.logger.error({ route, error }, "a request failed");
  return reply(500, "internal_error", "Something went wrong in the server. Its log has the place.");
}
