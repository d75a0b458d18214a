import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

export function Row({
  icon: Icon,
  name,
  detail,
  onClick,
}: {
  icon: LucideIcon;
  name: string;
  detail?: string;
  onClick(): void;
}): ReactNode {
  return (
    <li>
      <button
        type="button"
        onClick={onClick}
        className="flex h-9 w-full items-center gap-2.5 rounded-lg px-2 text-left text-sm -outline-offset-2 hover:bg-tint touch:h-11"
      >
        <Icon size={15} className="shrink-0 text-muted" />
        <span className="flex-1 truncate">{name}</span>
        {detail && <span className="text-muted text-xs">{detail}</span>}
      </button>
    </li>
  );
}
