import {
  type ComponentProps,
  cloneElement,
  type ReactElement,
  type ReactNode,
  Suspense,
  useState,
} from "react";
import type { MenuSection } from "./menu-items";
import { lazyWithRetry } from "./on-demand";

const loadPopup = () => import("./menu-popup");
const MenuPopup = lazyWithRetry(loadPopup);

interface MenuProps {
  trigger: ReactElement<ComponentProps<"button">>;
  align?: "start" | "end";
  sections: MenuSection[];
}

/** Only the button is there at first. The code of the popup loads when someone reaches for it. */
export function Menu({ trigger, align = "start", sections }: MenuProps): ReactNode {
  const [opener, setOpener] = useState<HTMLElement>();
  return (
    <>
      {cloneElement(trigger, {
        "aria-haspopup": "menu",
        "aria-expanded": opener !== undefined,
        onPointerEnter: () => void loadPopup().catch(() => {}),
        onClick: ({ currentTarget }) => setOpener(opener ? undefined : currentTarget),
        onKeyDown: (event) => {
          if (event.key === "Escape") setOpener(undefined);
          if (event.key !== "ArrowDown") return;
          event.preventDefault();
          setOpener(event.currentTarget);
        },
      })}
      {opener && (
        <Suspense>
          <MenuPopup opener={opener} align={align} sections={sections} onClose={() => setOpener(undefined)} />
        </Suspense>
      )}
    </>
  );
}
