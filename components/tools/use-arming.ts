import { type RefObject, useEffect, useRef, useState } from "react";

const IN_PLACE_MS = 600;
/** Longer than the slowest double click, whose second half would land on the next card. */
const AFTER_ANSWER_MS = 1200;
const LOOK_EVERY_MS = 100;
const SLACK_PX = 12;

declare global {
  /** Browser tests set this to pass the waits sooner. */
  var weftArmingSpeed: number | undefined;
}
const SPEED = globalThis.weftArmingSpeed ?? 1;

let lastAnswerAt = 0;

type Phase = "out_of_view" | "settling" | "armed";

export interface Arming {
  phase: Phase;
  subject: RefObject<HTMLDivElement | null>;
  buttons: RefObject<HTMLDivElement | null>;
  /** Whether an answer may be given at this instant. If so, no card takes another for a moment; if the card is out of view, it comes into view. */
  claim(by: "pointer" | "key"): boolean;
}

interface Place {
  onScreen: number;
  showsStart: boolean;
  scrollTop: number;
  scrollHeight: number;
}

/** A card takes an answer only after it has been in view, and in place, for long enough to be seen. */
export function useArming(request: string): Arming {
  const subject = useRef<HTMLDivElement>(null);
  const buttons = useRef<HTMLDivElement>(null);
  const look = useRef<() => Phase>(() => "out_of_view");
  const wasStartSeen = useRef(false);
  const [phase, setPhase] = useState<Phase>("settling");

  // biome-ignore lint/correctness/useExhaustiveDependencies: a changed request has to be seen anew
  useEffect(() => {
    let steady: { since: number; place: Place } | undefined;
    let wasSubjectSeen = false;
    look.current = (): Phase => {
      const subjectPlace = placeOf(subject.current);
      wasSubjectSeen ||= subjectPlace !== undefined;
      wasStartSeen.current ||= subjectPlace?.showsStart === true;
      const place = wasSubjectSeen ? placeOf(buttons.current) : undefined;
      const now = Date.now();
      steady = place && { place, since: steady && !wasPushed(steady.place, place) ? steady.since : now };
      if (!steady) return "out_of_view";
      return now - steady.since >= IN_PLACE_MS / SPEED &&
        Math.abs(now - lastAnswerAt) >= AFTER_ANSWER_MS / SPEED
        ? "armed"
        : "settling";
    };
    const update = (): void => setPhase(look.current());
    update();
    const timer = setInterval(update, LOOK_EVERY_MS);
    document.addEventListener("visibilitychange", update);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", update);
    };
  }, [request]);

  function claim(by: "pointer" | "key"): boolean {
    const now = look.current();
    // A key can be pressed without a look at the page, so it needs the start of a long command seen too.
    if (by === "key" && !wasStartSeen.current) {
      subject.current?.parentElement?.scrollIntoView({ block: "start" });
      return false;
    }
    setPhase(now);
    if (now === "armed") lastAnswerAt = Date.now();
    if (now === "out_of_view") buttons.current?.parentElement?.scrollIntoView({ block: "nearest" });
    return now === "armed";
  }
  return { phase, subject, buttons, claim };
}

/** Where an element is, if a person can see it. */
function placeOf(element: HTMLElement | null): Place | undefined {
  const scroller = element?.closest(".overflow-y-auto") ?? document.documentElement;
  if (!element || document.hidden || isCovered(element)) return undefined;
  const [own, frame] = [element.getBoundingClientRect(), scroller.getBoundingClientRect()];
  const shown = Math.min(own.bottom, frame.bottom, innerHeight) - Math.max(own.top, frame.top, 0);
  const { scrollTop, scrollHeight } = scroller;
  return shown >= SLACK_PX
    ? { onScreen: own.top, showsStart: own.top >= frame.top - SLACK_PX, scrollTop, scrollHeight }
    : undefined;
}

/** Whether it lies behind a dialog, a list of suggestions, or a menu other than its own. */
function isCovered(element: HTMLElement): boolean {
  if (element.closest("[aria-hidden=true]")) return true;
  if (element.querySelector("[aria-haspopup][aria-expanded=true]")) return false;
  const own = element.getBoundingClientRect();
  return [...document.querySelectorAll("[role=menu], [role=listbox]")].some((popup) => {
    const { top, right, bottom, left } = popup.getBoundingClientRect();
    return top < own.bottom && bottom > own.top && left < own.right && right > own.left;
  });
}

/** A person who scrolls follows the card with their eyes. A page that changes moves it unawares. */
function wasPushed(before: Place, now: Place): boolean {
  const moved = now.onScreen - before.onScreen;
  const isScrolled =
    now.scrollHeight === before.scrollHeight && Math.abs(moved + now.scrollTop - before.scrollTop) < 1;
  return Math.abs(moved) > SLACK_PX && !isScrolled;
}
