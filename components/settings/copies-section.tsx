import Link from "next/link";
import type { ReactNode } from "react";
import { address } from "@/lib/client/api";
import { useApp } from "@/lib/client/app-store";
import { projectName } from "@/lib/view/chat-groups";
import { workIn } from "@/lib/view/copies";
import { formatBytes } from "@/lib/view/format";
import { buttonStyle } from "../ui/button";
import { ErrorText } from "../ui/states";
import { useFetched } from "../ui/use-fetched";
import { Item, List, Section } from "./section";

export function CopiesSection(): ReactNode {
  const { data, error } = useFetched(
    address("/api/copies"),
    useApp((app) => app.sessions),
  );
  const room = data && ` All of them take ${formatBytes(data.used_bytes)} of ${formatBytes(data.cap_bytes)}.`;
  return (
    <Section
      title="Copies"
      text={`Your chats' copies of their projects.${room ?? ""} Idle ones are dropped to make room, and keep their work.`}
    >
      <List empty={data ? "No copies." : "Loading…"}>
        {(data?.copies ?? []).map((copy) => (
          <Item
            key={copy.path}
            title={<bdi>{copy.title}</bdi>}
            detail={[
              projectName(copy.project),
              formatBytes(copy.bytes),
              copy.state === "dropped" && "dropped",
              workIn(copy),
            ]
              .filter(Boolean)
              .join(" · ")}
          >
            <Link
              href={`/chat/${copy.session_id}`}
              prefetch={false}
              title={copy.path}
              className={buttonStyle()}
            >
              Open
            </Link>
          </Item>
        ))}
      </List>
      <ErrorText>{error}</ErrorText>
    </Section>
  );
}
