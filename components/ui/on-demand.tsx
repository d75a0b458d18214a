import { type ComponentType, lazy, type ReactNode, Suspense } from "react";

/** A component whose code loads when it is first shown. Until then it is nothing. */
export function onDemand<Props extends object>(
  load: () => Promise<ComponentType<Props>>,
): (props: Props) => ReactNode {
  const Loaded = lazy(async () => ({ default: await load() }));
  return (props) => (
    <Suspense>
      <Loaded {...props} />
    </Suspense>
  );
}
