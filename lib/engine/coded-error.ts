import { CODES, type Code } from "@/lib/protocol/codes";

/** An error that ends up in a stored message. */
export class CodedError extends Error {
  constructor(
    readonly code: Code,
    message: string,
  ) {
    super(message);
  }
}

export function codeOf(error: unknown, otherwise: Code): Code {
  return CODES.find((code) => code === Object(error).code) ?? otherwise;
}
