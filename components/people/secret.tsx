import { type ReactNode, useState } from "react";
import { CopyButton } from "../ui/copy-button";
import { Field, Input } from "../ui/fields";

/** A token or a link, of which the server keeps only a hash. It is a field, because the clipboard needs HTTPS. */
export function Secret({ label, value, hint }: { label: string; value: string; hint: string }): ReactNode {
  return (
    <div className="rounded-xl border border-accent/50 bg-panel p-3">
      <Field label={label} hint={`Copy it now: it is shown only once. ${hint}`}>
        {(control) => (
          <div className="flex items-center gap-1">
            <Input
              {...control}
              key={value}
              readOnly
              autoFocus
              value={value}
              onFocus={({ target }) => target.setSelectionRange(0, value.length, "backward")}
              className="font-mono"
            />
            <CopyButton text={value} />
          </div>
        )}
      </Field>
    </div>
  );
}

/** The secrets that were made on this page, by their row's id. Making another hides none of them. */
export function useSecrets(): [Record<string, string>, (id: string, secret: string) => void] {
  const [secrets, setSecrets] = useState<Record<string, string>>({});
  return [secrets, (id, secret) => setSecrets((known) => ({ ...known, [id]: secret }))];
}

/** A hint for a link that others couldn't open. */
export function whoCanOpen(link: string): string {
  return /^(localhost|127\.|\[::1\])/.test(new URL(link).host)
    ? "This address works only on the server itself. For others, set WEFT_PUBLIC_URL."
    : "";
}
