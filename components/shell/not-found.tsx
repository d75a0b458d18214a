import type { ReactNode } from "react";
import { buttonStyle } from "../ui/button";
import { Empty } from "../ui/states";

/** Every page carries this one along, and a `Link` here would bring a second copy of its code. */
export function NotFound({ title }: { title: string }): ReactNode {
  return (
    <Empty
      title={title}
      text="It may have been deleted, it isn't shared with you, or the address is mistyped."
    >
      <a href="/" className={buttonStyle()}>
        Start a new chat
      </a>
    </Empty>
  );
}
