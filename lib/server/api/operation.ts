import { z } from "zod";
import { isUnavailable } from "@/db/errors";
import { describeIssues } from "@/lib/common/validation";
import { invalid, isRefused, notFound, Refused } from "@/lib/protocol/errors";
import { type Runtime, runtime } from "../runtime";
import { readJson } from "./body";

type Shape = z.ZodRawShape;

export interface Spec<
  Params extends Shape = Shape,
  Query extends Shape = Shape,
  Body extends z.ZodType = z.ZodType,
  Reply extends z.ZodType = z.ZodType,
> {
  method: "GET" | "POST" | "PATCH" | "DELETE";
  path: string;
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
  open?: true;
}

interface Input<Params extends Shape, Query extends Shape, Body extends z.ZodType> {
  params: z.infer<z.ZodObject<Params>>;
  query: z.infer<z.ZodObject<Query>>;
  body: z.infer<Body>;
  request: Request;
}

type Result<Reply extends z.ZodType> = NoInfer<z.infer<Reply>> | Response;

/** A Next.js route handler that knows its own description. */
export type Operation = ((request: Request, context: { params: Promise<unknown> }) => Promise<Response>) & {
  spec: Spec;
};

/** Wraps a handler in all that routes share: the access checks, validation, and the form of errors. */
export function operation<
  Params extends Shape,
  Query extends Shape,
  Body extends z.ZodType,
  Reply extends z.ZodType = z.ZodVoid,
>(
  spec: Spec<Params, Query, Body, Reply>,
  handle: (input: Input<Params, Query, Body>, weft: Runtime) => Result<Reply> | Promise<Result<Reply>>,
): Operation {
  const paramsSchema = z.object(spec.params);
  const querySchema = z.object(spec.query);

  async function respond(request: Request, rawParams: unknown, weft: Runtime): Promise<Response> {
    weft.access.checkAddress(request.headers);
    if (!spec.open && !(await weft.access.isAuthorised(request.headers))) {
      throw new Refused(
        401,
        "unauthorized",
        "Send the access token as `Authorization: Bearer <token>`, or open /?token=<token> to sign in.",
      );
    }
    const params = paramsSchema.safeParse(rawParams ?? {});
    if (!params.success) throw notFound(params.error.issues[0]?.path[0] === "id" ? "session" : "resource");
    const query = querySchema.safeParse(Object.fromEntries(new URL(request.url).searchParams));
    if (!query.success) throw invalid(describeIssues(query.error));
    const body = spec.body?.safeParse(await readJson(request));
    if (body?.error) throw invalid(describeIssues(body.error));

    const input = { params: params.data, query: query.data, body: body?.data, request } as Input<
      Params,
      Query,
      Body
    >;
    const result = await handle(input, weft);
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
  const reply = (status: number, code: string, message: string, details?: object): Response =>
    Response.json({ error: { code, message, ...details } }, { status });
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
