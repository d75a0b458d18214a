import { Check } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import { type ReactNode, useRef } from "react";
import { createPortal } from "react-dom";
import type { MenuItem, MenuSection } from "./menu-items";

interface MenuPopupProps {
  opener: HTMLElement;
  align: "start" | "end";
  sections: MenuSection[];
  onClose(): void;
}

export default function MenuPopup({ opener, align, sections, onClose }: MenuPopupProps): ReactNode {
  const wasLeft = useRef(false);
  const { top, left, width, height } = opener.getBoundingClientRect();
  // Radix places a menu by a trigger of its own, so one lies unseen over the real button.
  const anchor = (
    <DropdownMenu.Trigger asChild>
      <span aria-hidden className="pointer-events-none fixed" style={{ top, left, width, height }} />
    </DropdownMenu.Trigger>
  );
  return (
    <DropdownMenu.Root open modal={false} onOpenChange={onClose}>
      {createPortal(anchor, document.body)}
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          align={align}
          sideOffset={4}
          collisionPadding={8}
          aria-labelledby={undefined}
          aria-label={opener.ariaLabel ?? opener.textContent}
          onInteractOutside={(event) => {
            if (event.target instanceof Node && opener.contains(event.target)) event.preventDefault();
            else wasLeft.current = true;
          }}
          onCloseAutoFocus={(event) => {
            event.preventDefault();
            if (!wasLeft.current && document.activeElement === document.body) opener.focus();
          }}
          className="z-40 max-h-(--radix-dropdown-menu-content-available-height) min-w-48 max-w-[min(24rem,94vw)] divide-y overflow-y-auto rounded-xl border bg-raised shadow-lg outline-none"
        >
          {sections.map(({ heading, items }) => (
            <DropdownMenu.Group key={heading ?? items[0]?.label} aria-label={heading} className="p-1">
              {heading && (
                <DropdownMenu.Label className="px-2 pt-1.5 pb-1 text-muted text-xs">
                  {heading}
                </DropdownMenu.Label>
              )}
              {items.map((item) => (
                <Item key={item.label} item={item} />
              ))}
            </DropdownMenu.Group>
          ))}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

function Item({
  item: { label, hint, icon: Icon, danger, disabled, isChosen, run },
}: {
  item: MenuItem;
}): ReactNode {
  return (
    <DropdownMenu.Item
      {...(isChosen !== undefined && { role: "menuitemradio", "aria-checked": isChosen })}
      disabled={disabled}
      onSelect={() => run()}
      className={`flex min-h-8 cursor-pointer items-center gap-2.5 rounded-md px-2 py-1.5 text-sm outline-none data-disabled:opacity-50 data-highlighted:bg-tint touch:min-h-11 ${danger ? "text-danger" : ""}`}
    >
      {Icon && <Icon size={15} className={danger ? "" : "text-muted"} />}
      <span className="min-w-0 flex-1 wrap-anywhere">
        <span>{label}</span>
        {hint && <span className="block text-muted text-xs">{hint}</span>}
      </span>
      {isChosen && <Check size={15} className="text-accent" />}
    </DropdownMenu.Item>
  );
}
