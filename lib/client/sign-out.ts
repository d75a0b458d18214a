import { api } from "./api";
import { useApp } from "./app-store";
import { forgetBinding } from "./binding";
import { deleteAllFiles } from "./draft-storage";
import { remember, rememberedKeys } from "./preferences";

/** Whoever uses the browser next finds nothing that this person typed or attached. */
export async function signOut(everywhere: boolean): Promise<void> {
  const forgetAll = async (): Promise<void> => {
    forgetBinding();
    for (const key of rememberedKeys("")) if (key !== "notifications") remember(key, "");
    await deleteAllFiles();
  };
  // The stream hears of the sign-out too, and would reload the page before this is done.
  useApp.setState({ isSigningOut: true });
  try {
    await api("POST", "/api/sign-out", { body: { everywhere } });
    await forgetAll().catch(() => {});
    location.assign("/");
  } catch (error) {
    useApp.setState({ isSigningOut: false });
    throw error;
  }
}
