import { z } from "zod";

/** A field that providers leave out, set to null or fill with something else. All mean "absent". */
export function maybe<T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<z.ZodNullable<T>>> {
  return schema.nullish().catch(undefined);
}

export const text = maybe(z.string());
export const count = maybe(z.number().int().nonnegative());
