import type { ReactNode } from "react";
import { buttonStyle } from "../ui/button";
import { Entrance } from "./entrance";

export function DeadLink({ text }: { text: string }): ReactNode {
  return (
    <Entrance title="This link doesn't work" text={text}>
      <a href="/" className={buttonStyle()}>
        Go to Weft
      </a>
    </Entrance>
  );
}
