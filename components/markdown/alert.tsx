import {
  Info,
  Lightbulb,
  type LucideIcon,
  MessageSquareWarning,
  OctagonAlert,
  TriangleAlert,
} from "lucide-react";
import type { ReactNode } from "react";

const LOOKS: Record<string, [title: string, icon: LucideIcon, tone: string]> = {
  note: ["Note", Info, "text-accent"],
  tip: ["Tip", Lightbulb, "text-accent"],
  important: ["Important", MessageSquareWarning, "text-warn"],
  warning: ["Warning", TriangleAlert, "text-warn"],
  caution: ["Caution", OctagonAlert, "text-danger"],
};

/** A quote that begins with a marker such as `[!NOTE]`. */
export function Alert({
  kind,
  dir,
  children,
}: {
  kind: string;
  dir: string;
  children: ReactNode;
}): ReactNode {
  const [title, Icon, tone] = LOOKS[kind] ?? [];
  return (
    <blockquote dir={dir} className={`border-current ${tone}`}>
      <p className="flex items-center gap-1.5 font-medium">
        {Icon && <Icon size={15} />} {title}
      </p>
      <div className="mt-1 space-y-[0.8em] text-ink">{children}</div>
    </blockquote>
  );
}
