import Link from "next/link";
import type { ReactNode } from "react";
import { buttonStyle } from "../ui/button";
import { Empty } from "../ui/states";

export function NotFound({ title }: { title: string }): ReactNode {
  return (
    <Empty
      title={title}
      text="It may have been deleted, it isn't shared with you, or the address is mistyped."
    >
      <Link href="/" prefetch={false} className={buttonStyle()}>
        Start a new chat
      </Link>
    </Empty>
  );
}
