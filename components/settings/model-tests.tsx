import { Check, CircleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { formatCount } from "@/lib/common/text";
import type { ModelTest } from "@/lib/protocol/resources";
import { formatDuration } from "@/lib/view/format";

export type TestOutcome = { model_id: string } & (ModelTest | { error: string });

const SOURCES: Record<ModelTest["window_source"], string> = {
  person: "as set here",
  server: "as its server says",
  price_list: "as the price list says",
  default: "which is a guess: set the real one below",
};

export function ModelTests({ outcomes }: { outcomes: TestOutcome[] }): ReactNode {
  return (
    <div role="status" className="space-y-1.5 text-sm wrap-anywhere empty:hidden">
      {outcomes.map((outcome) =>
        "error" in outcome ? (
          <p key={outcome.model_id} role="alert" className="flex gap-1.5 text-danger">
            <CircleAlert size={15} className="mt-0.5 shrink-0" /> {outcome.model_id}: {outcome.error}
          </p>
        ) : (
          <p key={outcome.model_id} className="flex gap-1.5">
            <Check size={15} className="mt-0.5 shrink-0 text-accent" />
            <span>
              {outcome.model_id} answered in {formatDuration(outcome.duration_ms)}.{" "}
              <span className="text-muted">
                Its window is {formatCount(outcome.context_window)} tokens, {SOURCES[outcome.window_source]}.
              </span>{" "}
              <span className="text-warn">{outcome.notices.join(" ")}</span>
            </span>
          </p>
        ),
      )}
    </div>
  );
}
