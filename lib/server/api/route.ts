import { Refused } from "@/lib/protocol/errors";
import { type Operation, operation } from "./operation";

type Handlers = Record<"GET" | "POST" | "PUT" | "PATCH" | "DELETE", Operation> & { OPTIONS(): Response };

/** The handlers of one path. A method that it doesn't have is refused in the API's own form. */
export function route(...operations: Operation[]): Handlers {
  const methods = operations.map(({ spec }) => spec.method);
  const allow = [...methods, ...(methods.includes("GET") ? ["HEAD"] : []), "OPTIONS"].sort().join(", ");
  const access = operations[0]?.spec.access === "anyone" ? "anyone" : "signed_in";
  const refusal = operation(
    { method: "GET", path: "/api/*", access, summary: "Method not allowed" },
    ({ request }) => {
      throw new Refused(
        405,
        "method_not_allowed",
        `This route takes ${methods.join(" or ")}, not ${request.method}.`,
      );
    },
  );
  const refuse: Operation = Object.assign(
    async (...input: Parameters<Operation>): Promise<Response> => {
      const response = await refusal(...input);
      response.headers.set("allow", allow);
      return response;
    },
    { spec: refusal.spec },
  );
  const handlerOf = (method: string): Operation =>
    operations.find(({ spec }) => spec.method === method) ?? refuse;
  return {
    GET: handlerOf("GET"),
    POST: handlerOf("POST"),
    PUT: handlerOf("PUT"),
    PATCH: handlerOf("PATCH"),
    DELETE: handlerOf("DELETE"),
    OPTIONS: () => new Response(null, { status: 204, headers: { allow } }),
  };
}
