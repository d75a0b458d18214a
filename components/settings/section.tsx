import type { ReactNode } from "react";

/** The scrolling column of a page that is made of sections. */
export function Sections({ children }: { children: ReactNode }): ReactNode {
  return (
    <div className="relative flex-1 overflow-y-auto">
      <div className="mx-auto max-w-2xl space-y-10 px-4 pt-4 pb-16">{children}</div>
    </div>
  );
}

export function Section({
  title,
  text,
  action,
  children,
}: {
  title: string;
  text?: string;
  action?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section aria-label={title} className="space-y-3">
      <div className="flex flex-wrap items-start justify-between gap-x-4 gap-y-2">
        <div className="flex-1 basis-56">
          <h2 className="font-semibold">{title}</h2>
          {text && <p className="text-muted text-sm">{text}</p>}
        </div>
        {action}
      </div>
      {children}
    </section>
  );
}

export function List({ empty, children }: { empty: string; children: ReactNode[] }): ReactNode {
  if (children.length === 0)
    return <p className="rounded-xl border border-dashed p-4 text-muted text-sm">{empty}</p>;
  return <ul className="divide-y rounded-xl border">{children}</ul>;
}

export function Item({
  title,
  detail,
  below,
  children,
}: {
  title: ReactNode;
  detail: ReactNode;
  /** What takes the row's whole width, under the rest. */
  below?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  return (
    <li className="flex flex-wrap items-center gap-1 py-2.5 pr-2 pl-4 text-sm">
      <div className="min-w-0 flex-1 basis-40 wrap-anywhere">
        <p className="font-medium">{title}</p>
        <p className="text-muted">{detail}</p>
      </div>
      {children}
      {below && <div className="min-w-0 basis-full pt-1 pr-2">{below}</div>}
    </li>
  );
}
