import type { LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";

const BASE =
  "inline-flex shrink-0 items-center justify-center gap-1.5 rounded-lg font-medium text-sm transition-colors disabled:opacity-50 aria-disabled:opacity-50";

const VARIANTS = {
  primary: "bg-accent text-on-accent hover:opacity-90",
  outline: "border bg-raised hover:bg-tint",
  quiet: "text-muted hover:bg-tint hover:text-ink",
  danger: "bg-danger text-page hover:opacity-90",
};

type Variant = keyof typeof VARIANTS;

/** For links that look like buttons. */
export function buttonStyle(variant: Variant = "outline"): string {
  return `${BASE} ${VARIANTS[variant]} h-8 px-3 touch:h-11 touch:min-w-11`;
}

export function iconButtonStyle(variant: Variant = "quiet"): string {
  return `${BASE} ${VARIANTS[variant]} size-8 touch:size-11`;
}

type ButtonProps = ComponentProps<"button"> & { variant?: Variant };

export function Button({ variant, className = "", ...props }: ButtonProps): ReactNode {
  return <button type="button" className={`${buttonStyle(variant)} ${className}`} {...props} />;
}

export function IconButton({
  icon: Icon,
  label,
  variant,
  className = "",
  ...props
}: ButtonProps & { icon: LucideIcon; label: string }): ReactNode {
  return (
    <button
      type="button"
      aria-label={label}
      title={label}
      className={`${iconButtonStyle(variant)} ${className}`}
      {...props}
    >
      <Icon size={16} />
    </button>
  );
}
