/** An error whose message is meant for the person who made the request. */
export class Refused extends Error {
  override readonly name = "Refused";

  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    /** `paths` is a further field of the error in the reply, and the others are its headers. */
    readonly details?: { paths?: string[]; retry_after?: number; set_cookie?: string },
  ) {
    super(message);
  }
}

/** By name, because the server and the route handlers each have their own copy of the class. */
export function isRefused(error: unknown): error is Refused {
  return error instanceof Error && error.name === "Refused";
}

export function notFound(what: string): Refused {
  return new Refused(404, "not_found", `There is no such ${what}.`);
}

export function invalid(message: string): Refused {
  return new Refused(400, "invalid_request", message);
}
