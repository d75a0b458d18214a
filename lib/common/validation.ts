import type { ZodError } from "zod";
import { ellipsize } from "./text";

/** The first few things that are wrong with a value, each with its path. */
export function describeIssues({ issues }: ZodError): string {
  return issues
    .slice(0, 5)
    .map(({ path, message }) => ellipsize(path.length > 0 ? `${path.join(".")}: ${message}` : message, 300))
    .join("; ");
}
