import { OPERATOR_ID } from "@/lib/protocol/choices";

/** Who this page was made for. It is known before any request, and empty for a stranger. */
export function personId(): string {
  return globalThis.document?.documentElement.dataset.person ?? "";
}

/** Keeps apart what people who take turns in one browser store there. The operator's keys are those of 0.1.0. */
export function ownKey(key: string): string {
  const id = personId();
  return id && id !== OPERATOR_ID ? `${id}:${key}` : key;
}

/** A browser has one cookie, so a sign-in as someone else in one tab holds for all. */
export function onOtherPerson(listener: () => void): void {
  const channel = new BroadcastChannel("weft-person");
  channel.onmessage = ({ data }) => data !== personId() && listener();
  channel.postMessage(personId());
}
