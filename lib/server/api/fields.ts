import { z } from "zod";

export const uuid = z.guid().toLowerCase();

/** The path parameter of every route below a session. */
export const session = { id: uuid };

export function wholeNumber(min: number, max: number): z.ZodCoercedNumber {
  return z.coerce.number().int().min(min).max(max);
}

export const historyPage = {
  limit: wholeNumber(1, 1e9).optional(),
  before: wholeNumber(1, Number.MAX_SAFE_INTEGER).optional(),
};
