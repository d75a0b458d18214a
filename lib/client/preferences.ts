import { hasSignedOut } from "./binding";
import { ownKey } from "./person";

// Storage may be full or switched off, and the page must work all the same.

export function recall(key: string): string {
  try {
    return localStorage.getItem(ownKey(`weft:${key}`)) ?? "";
  } catch {
    return "";
  }
}

export function remember(key: string, value: string): void {
  try {
    if (value && !hasSignedOut()) localStorage.setItem(ownKey(`weft:${key}`), value);
    else localStorage.removeItem(ownKey(`weft:${key}`));
  } catch {}
}

/** The person's keys that start in a certain way. */
export function rememberedKeys(start: string): string[] {
  try {
    const prefix = ownKey("weft:");
    return Object.keys(localStorage).flatMap((key) =>
      key.startsWith(prefix + start) ? key.slice(prefix.length) : [],
    );
  } catch {
    return [];
  }
}
