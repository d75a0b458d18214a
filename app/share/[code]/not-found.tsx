import type { ReactNode } from "react";
import { DeadLink } from "@/components/people/dead-link";

export default function NotFound(): ReactNode {
  return <DeadLink text="It was revoked, its chat was deleted, or the address is mistyped." />;
}
