import { useApp } from "./app-store";
import { recall, remember } from "./preferences";

const KEY = "notifications";

export function notificationsAreOn(): boolean {
  return recall(KEY) === "on" && "Notification" in window && Notification.permission === "granted";
}

/** Returns whether they are on afterwards, since the browser may refuse. */
export async function setNotifications(on: boolean): Promise<boolean> {
  if (on && "Notification" in window) await Notification.requestPermission();
  remember(KEY, on ? "on" : "");
  return notificationsAreOn();
}

export function watchForNews(open: (path: string) => void): () => void {
  return useApp.subscribe((now, before) => {
    if (now.sessions !== before.sessions && notificationsAreOn())
      import("./news").then(({ tellNews }) => tellNews(before, now, open)).catch(() => {});
  });
}
