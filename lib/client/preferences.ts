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
    if (value) localStorage.setItem(ownKey(`weft:${key}`), value);
    else localStorage.removeItem(ownKey(`weft:${key}`));
  } catch {}
}
