import {
  Bot,
  FileText,
  type LucideIcon,
  MessageSquare,
  Paperclip,
  Plug,
  ScrollText,
  Terminal,
  User,
} from "lucide-react";
import type { ReactNode } from "react";
import { matchesOf, searchTerms } from "@/lib/common/search-terms";
import type { SearchHit } from "@/lib/protocol/resources";
import { dateGroup } from "@/lib/view/format";
import type { MenuItem } from "../../ui/menu-items";

const KINDS: Record<SearchHit["kind"], [string, LucideIcon]> = {
  prompt: ["Prompt", User],
  reply: ["Reply", MessageSquare],
  command: ["Command", Terminal],
  output: ["Output", ScrollText],
  file: ["File", FileText],
  attachment: ["Attachment", Paperclip],
  subagent: ["Subagent", Bot],
  call: ["Call", Plug],
};

export function ActionRow({ item: { icon: Icon, label, hint } }: { item: MenuItem }): ReactNode {
  return (
    <>
      {Icon && <Icon size={15} className="shrink-0 text-muted" />}
      <span dir="auto" className="truncate">
        {label}
      </span>
      <span className="min-w-0 flex-1 truncate text-right text-muted text-xs">{hint}</span>
    </>
  );
}

export function HitRow({ hit, query }: { hit: SearchHit; query: string }): ReactNode {
  const [kind, Icon] = KINDS[hit.kind];
  const date = new Date(hit.timestamp);
  const isToday = dateGroup(hit.timestamp, new Date()) === "Today";
  const when = date.toLocaleString(undefined, isToday ? { timeStyle: "short" } : { dateStyle: "medium" });
  return (
    <>
      <Icon size={15} className="mt-0.5 shrink-0 self-start text-muted" />
      <span className="min-w-0 flex-1">
        <span dir="auto" className="line-clamp-2 wrap-anywhere">
          {marked(hit.excerpt, query)}
        </span>
        <span className="block truncate text-muted text-xs">
          {kind} · {when} · <bdi>{hit.title}</bdi>
        </span>
      </span>
    </>
  );
}

function marked(text: string, query: string): ReactNode[] {
  const matches = searchTerms(query).flatMap((term) => matchesOf(text, term, 10));
  const pieces: ReactNode[] = [];
  let done = 0;
  for (const { start, end } of matches.sort((a, b) => a.start - b.start)) {
    if (start < done || start === end) continue;
    pieces.push(
      text.slice(done, start),
      <mark key={start} className="rounded-sm bg-hit text-ink">
        {text.slice(start, end)}
      </mark>,
    );
    done = end;
  }
  return [...pieces, text.slice(done)];
}
