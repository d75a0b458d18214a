import { type ReactNode, useEffect, useRef, useState } from "react";
import { attempt } from "@/lib/client/actions";
import type { McpToolInfo } from "@/lib/protocol/resources";
import { Switch } from "../ui/fields";

interface McpToolsProps {
  server: string;
  tools: McpToolInfo[];
  onChange(switched: Record<string, boolean>): Promise<void>;
}

export function McpTools({ server, tools, onChange }: McpToolsProps): ReactNode {
  // A switch moves at once, and shows the server's state again when the next list arrives.
  const [flipped, setFlipped] = useState(new Map<string, boolean>());
  const saving = useRef(Promise.resolve());
  const unsaved = useRef(0);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new list is what it waits for
  useEffect(() => {
    if (unsaved.current === 0) setFlipped(new Map());
  }, [tools]);
  function flip(name: string, isOn: boolean): void {
    setFlipped(new Map(flipped).set(name, isOn));
    unsaved.current++;
    const save = (): Promise<void> =>
      onChange({ [name]: isOn })
        .catch((error: unknown) => {
          setFlipped(new Map());
          throw error;
        })
        .finally(() => unsaved.current--);
    saving.current = attempt(saving.current.then(save));
  }
  return (
    <ul aria-label={`Tools of ${server}`} className="max-h-80 basis-full overflow-y-auto pt-1 pr-2">
      {tools.map(({ name, description, enabled, problem }) => (
        <li key={`${name} ${problem}`} className="flex items-center gap-3 border-t py-1.5">
          <div className="min-w-0 flex-1">
            <p className="font-mono text-[12.5px] wrap-anywhere">{name}</p>
            {problem ? (
              <p className="text-warn text-xs">Left out. {problem}</p>
            ) : (
              <p title={description} className="truncate text-muted text-xs">
                {description}
              </p>
            )}
          </div>
          {!problem && (
            <Switch label={name} isOn={flipped.get(name) ?? enabled} onChange={(isOn) => flip(name, isOn)} />
          )}
        </li>
      ))}
    </ul>
  );
}
