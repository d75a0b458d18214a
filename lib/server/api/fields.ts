import { z } from "zod";

export const uuid = z.guid().toLowerCase();

/** The path parameter of every route below a session. */
export const session = { id: uuid };

export function wholeNumber(min: number, max: number): z.ZodCoercedNumber {
  return z.coerce.number().int().min(min).max(max);
}
