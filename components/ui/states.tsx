import { Loader } from "lucide-react";
import type { ReactNode } from "react";

export function Spinner(): ReactNode {
  // Browsers turn a span off the main thread, but not an SVG. Steps need 8 frames a second instead of 60.
  return (
    <span className="inline-flex shrink-0 animate-[spin_1s_steps(8)_infinite]">
      <Loader size={14} className="mask-conic-from-20% mask-conic-to-130%" />
    </span>
  );
}

export function Loading({ what }: { what: string }): ReactNode {
  return (
    <p role="status" className="m-auto flex items-center justify-center gap-2 p-6 text-muted text-sm">
      <Spinner /> Loading {what}…
    </p>
  );
}

export function Empty({
  title,
  text,
  children,
}: {
  title: string;
  text?: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="m-auto flex max-w-sm flex-col items-center gap-2 p-8 text-center">
      <h2 className="font-semibold text-lg">{title}</h2>
      {text && <p className="text-muted text-sm">{text}</p>}
      {children && <div className="mt-2">{children}</div>}
    </div>
  );
}

export function ErrorText({ children }: { children?: string }): ReactNode {
  if (!children) return null;
  return (
    <p role="alert" className="text-danger text-sm wrap-anywhere">
      {children}
    </p>
  );
}

export function Badge({ tone = "text-muted", children }: { tone?: string; children: ReactNode }): ReactNode {
  return (
    <span
      className={`inline-flex shrink-0 items-center gap-1 rounded-full border border-current/30 px-2 py-px font-medium text-xs ${tone}`}
    >
      {children}
    </span>
  );
}

/** A box that scrolls, and that the keyboard can therefore reach. */
export function Scrollable({
  label,
  className,
  children,
}: {
  label: string;
  className: string;
  children: ReactNode;
}): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: Safari doesn't make scrolling boxes focusable by itself
    <figure aria-label={label} tabIndex={0} className={`overflow-auto -outline-offset-2 ${className}`}>
      {children}
    </figure>
  );
}
