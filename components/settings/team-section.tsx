import Link from "next/link";
import type { ReactNode } from "react";
import { buttonStyle } from "../ui/button";
import { Section } from "./section";

/** For a person alone, whose sidebar doesn't lead to these pages. */
export function TeamSection(): ReactNode {
  return (
    <Section title="Team and scripts" text="Give colleagues accounts of their own, and scripts a token.">
      <div className="flex gap-2">
        <Link href="/people" prefetch={false} className={buttonStyle()}>
          Invite people
        </Link>
        <Link href="/account" prefetch={false} className={buttonStyle()}>
          Your account
        </Link>
      </div>
    </Section>
  );
}
