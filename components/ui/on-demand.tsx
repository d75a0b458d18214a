import { type ComponentType, lazy, type ReactNode, Suspense } from "react";
import { clearProblem, useApp } from "@/lib/client/app-store";

const RETRY_MS = 2000;
const NOT_LOADED = "Part of the page didn't load. If this lasts, reload.";

/** Like `lazy`, but tries until the code is there. With `lazy`, one lost request takes the whole page down. */
export function lazyWithRetry<Props>(
  load: () => Promise<{ default: ComponentType<Props> }>,
): ComponentType<Props> {
  const persist: typeof load = () =>
    load().catch(async () => {
      useApp.setState({ problem: NOT_LOADED });
      await new Promise((again) => setTimeout(again, RETRY_MS));
      return persist().finally(() => useApp.getState().problem === NOT_LOADED && clearProblem());
    });
  return lazy(persist);
}

/** A component whose code loads when it is first shown. Until then it is nothing. */
export function onDemand<Props extends object>(
  load: () => Promise<ComponentType<Props>>,
): (props: Props) => ReactNode {
  const Loaded = lazyWithRetry(async () => ({ default: await load() }));
  return (props) => (
    <Suspense>
      <Loaded {...props} />
    </Suspense>
  );
}
