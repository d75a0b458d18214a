import { Check, type LucideIcon } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import type { ReactNode } from "react";

const ITEM =
  "flex min-h-8 cursor-pointer items-center gap-2.5 rounded-md px-2 py-1.5 text-sm outline-none data-disabled:opacity-50 data-highlighted:bg-tint touch:min-h-11";

export function Menu({
  trigger,
  align = "start",
  children,
}: {
  trigger: ReactNode;
  align?: "start" | "end";
  children: ReactNode;
}): ReactNode {
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>{trigger}</DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          align={align}
          sideOffset={4}
          collisionPadding={8}
          className="z-40 max-h-(--radix-dropdown-menu-content-available-height) min-w-48 max-w-[min(24rem,94vw)] overflow-y-auto rounded-xl border bg-raised p-1 shadow-lg outline-none"
        >
          {children}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

interface ItemProps {
  icon?: LucideIcon;
  danger?: boolean;
  disabled?: boolean;
  onSelect(): void;
  children: ReactNode;
}

export function MenuItem({ icon: Icon, danger, children, ...props }: ItemProps): ReactNode {
  return (
    <DropdownMenu.Item className={`${ITEM} ${danger ? "text-danger" : ""}`} {...props}>
      {Icon && <Icon size={15} className={danger ? "" : "text-muted"} />}
      {children}
    </DropdownMenu.Item>
  );
}

export interface Choice<T> {
  value: T;
  label: string;
  hint?: string;
}

interface ChoicesProps<T> {
  heading: string;
  value: T | undefined;
  choices: Choice<T>[];
  onChange(value: T): void;
}

export function MenuChoices<T extends string>({
  heading,
  value,
  choices,
  onChange,
}: ChoicesProps<T>): ReactNode {
  return (
    <DropdownMenu.RadioGroup value={value ?? ""} aria-label={heading}>
      <DropdownMenu.Label className="px-2 pt-1.5 pb-1 text-muted text-xs">{heading}</DropdownMenu.Label>
      {choices.map((choice) => (
        <DropdownMenu.RadioItem
          key={choice.value}
          value={choice.value}
          onSelect={() => onChange(choice.value)}
          className={ITEM}
        >
          <span className="min-w-0 flex-1 wrap-anywhere">
            {choice.label}
            {choice.hint && <span className="block text-muted text-xs">{choice.hint}</span>}
          </span>
          <DropdownMenu.ItemIndicator>
            <Check size={15} className="text-accent" />
          </DropdownMenu.ItemIndicator>
        </DropdownMenu.RadioItem>
      ))}
    </DropdownMenu.RadioGroup>
  );
}

export function MenuSeparator(): ReactNode {
  return <DropdownMenu.Separator className="my-1 border-t" />;
}
