import { z } from "zod";
import { JsonScanner } from "@/lib/common/json";
import { tooLarge } from "@/lib/engine/reply-size";
import { LIMITS } from "@/lib/protocol/limits";
import type { Fidelity } from "@/lib/protocol/messages";
import { maybe, text } from "../lenient";
import type { EventSink } from "../wire";

export const functionFragment = z.object({ name: text, arguments: z.unknown().optional() });

export const callFragment = z.object({
  index: maybe(z.coerce.number()),
  id: maybe(z.coerce.string()),
  function: maybe(functionFragment),
  extra_content: z.unknown().optional(),
});

interface Fragment {
  index: number | undefined;
  id: string;
  name: string;
  piece: string;
}

interface Call {
  index: number | undefined;
  id: string;
  name: string;
  arguments: string;
  /** The arguments that the sink doesn't have yet. */
  unsent: string;
  scanner: JsonScanner;
  whole: boolean;
  block?: number;
  fidelity?: Fidelity;
  /** The earlier call that this one seems to repeat, until different arguments show otherwise. */
  repeats?: Call;
}

/** Works out which call each fragment belongs to, though ids, indexes and names are unreliable. */
export class CallAssembler {
  private readonly calls: Call[] = [];

  constructor(private readonly sink: EventSink) {}

  take(raw: z.infer<typeof callFragment>): void {
    if (this.sink.ended) return;
    const given = raw.function?.arguments ?? "";
    const fragment: Fragment = {
      index: raw.index ?? undefined,
      id: raw.id ?? "",
      name: raw.function?.name ?? "",
      piece: typeof given === "string" ? given : JSON.stringify(given),
    };
    const known = this.find(fragment);
    const continues = known && (replacesPlaceholder(known, fragment) || !startsAnother(known, fragment));
    const call = continues ? known : this.add(fragment, known);

    call.id ||= fragment.id;
    if (call.block === undefined)
      call.name = fragment.name.startsWith(call.name) ? fragment.name : call.name + fragment.name;
    if (!call.whole || replacesPlaceholder(call, fragment)) append(call, fragment.piece);
    else call.unsent += fragment.piece;
    if (raw.extra_content) {
      call.fidelity = { extra_content: raw.extra_content };
      if (call.block !== undefined) this.sink.fidelity(call.block, call.fidelity);
    }
    this.release();
  }

  /** Sends what was held back. A call with no arguments is whole, unless the reply was cut there. */
  end(cutOff: boolean): void {
    const real = this.calls.filter((call) => !isRepetition(call) && (call.name || call.arguments.trim()));
    for (const call of real) {
      if (!call.arguments.trim() && !(cutOff && call === real.at(-1))) call.unsent = "{}";
      this.send(call);
    }
  }

  private find({ index, id }: Fragment): Call | undefined {
    const candidates = index === undefined ? this.calls : this.calls.filter((call) => call.index === index);
    return (
      candidates.findLast((call) => id !== "" && call.id === id) ??
      candidates.at(-1) ??
      this.strayed(index, id)
    );
  }

  /** Some servers count the index up with every fragment of one call. */
  private strayed(index: number | undefined, id: string): Call | undefined {
    const last = this.calls.at(-1);
    return last && !last.whole && last.index !== index && id === "" ? last : undefined;
  }

  private add({ index, id, name }: Fragment, before: Call | undefined): Call {
    const call: Call = {
      index,
      id,
      name,
      arguments: "",
      unsent: "",
      scanner: new JsonScanner(),
      whole: false,
    };
    if (before?.name === name && before.index === index && (id === "" || before.id === id))
      call.repeats = before;
    // Calls without a name or arguments are held back, so the sink can't count them.
    if (this.calls.push(call) > 2 * LIMITS.replyCalls)
      this.sink.fault(tooLarge(LIMITS.replyCalls, "tool calls"));
    return call;
  }

  /** A call waits while an earlier one has no arguments yet, so that calls keep their order. */
  private release(): void {
    for (const call of this.calls) {
      if (isRepetition(call)) continue;
      if (!call.name || !call.arguments.trim()) return;
      this.send(call);
    }
  }

  private send(call: Call): void {
    if (call.block === undefined) {
      const name = call.name
        .trim()
        .replace(/^functions\./, "")
        .replace(/<\|.*$/, "");
      call.block = this.sink.open({ kind: "tool_call", name });
      if (call.id || call.fidelity)
        this.sink.fidelity(call.block, { ...(call.id && { call_id: call.id }), ...call.fidelity });
    }
    this.sink.delta(call.block, call.unsent);
    call.unsent = "";
  }
}

function append(call: Call, piece: string): void {
  call.unsent += piece;
  const start = call.arguments.length < 20 ? call.arguments + piece : "";
  const afterPlaceholder = start.replace(/^(\s*\{\s*\}\s*)+(?=\{)/, "");
  if (afterPlaceholder !== start) Object.assign(call, { arguments: "", scanner: new JsonScanner() });
  const fresh = afterPlaceholder === start ? piece : afterPlaceholder;
  call.arguments += fresh;
  call.whole = call.scanner.feed(fresh) >= 0;
}

/** Some servers open a call with `{}`, and then send its real arguments. */
function replacesPlaceholder(call: Call, { index, id, name, piece }: Fragment): boolean {
  const isSameCall = (index === undefined || index === call.index) && (id ? id === call.id : !name);
  return (
    call.whole && isSameCall && /^\s*\{\s*\}\s*$/.test(call.arguments) && piece.trimStart().startsWith("{")
  );
}

function startsAnother(call: Call, { index, id, name, piece }: Fragment): boolean {
  if (!name) return false;
  if ((call.whole && call.name) || (index !== undefined && index !== call.index)) return true;
  if (!id || !call.id || id === call.id) return false;
  return name !== call.name || !call.arguments.trim() || piece.trimStart().startsWith("{");
}

/** Without an id, equal arguments may be a second call; only a bare repeat of the name is none. */
function isRepetition({ repeats, id, arguments: soFar }: Call): boolean {
  if (!repeats) return false;
  const compact = (json: string): string => json.replace(/("(?:[^"\\]|\\.)*"?)|\s+/g, "$1");
  return id ? compact(repeats.arguments).startsWith(compact(soFar)) : soFar === "";
}
