import { Ajv, type ErrorObject, type ValidateFunction } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { ellipsize } from "@/lib/common/text";

/** Many schemas hold patterns, such as `\_`, that are valid only outside Unicode mode. */
function regExp(pattern: string, flags: string): RegExp {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return new RegExp(pattern);
  }
}

const OPTIONS = {
  strict: false,
  validateSchema: false,
  allErrors: true,
  logger: false,
  code: { regExp: Object.assign(regExp, { code: "regExp" }) },
} as const;

/** Checks arguments against a tool's whole schema. One that doesn't compile leaves the checking to its server. */
export function checkerOf({
  $schema,
  ...schema
}: Record<string, unknown>): (input: unknown) => string | undefined {
  let validate: ValidateFunction | null | undefined;
  return (input) => {
    if (validate === undefined)
      validate = compile(schema, /draft-0/.test(String($schema)) ? [Ajv] : [Ajv2020, Ajv]);
    return !validate || validate(input) ? undefined : validate.errors?.slice(0, 5).map(describe).join("; ");
  };
}

function compile(
  schema: Record<string, unknown>,
  drafts: (typeof Ajv | typeof Ajv2020)[],
): ValidateFunction | null {
  for (const Draft of drafts) {
    try {
      return addFormats(new Draft(OPTIONS)).compile(schema);
    } catch {}
  }
  return null;
}

function describe({ instancePath, message, params }: ErrorObject): string {
  const detail: unknown = params.allowedValues ?? params.allowedValue ?? params.additionalProperty;
  const path = instancePath.slice(1).replaceAll("/", ".");
  return ellipsize(
    `${path && `${path}: `}${message}${detail === undefined ? "" : ` (${JSON.stringify(detail)})`}`,
    300,
  );
}
