import { AppWindow, Globe } from "lucide-react";
import type { ReactNode } from "react";
import type { HostTraffic } from "@/lib/protocol/payloads";
import { formatBytes } from "@/lib/view/format";
import { AppLink } from "../../markdown/app-links";

/** Nothing announces that a running job's connections have changed. */
export const CONNECTIONS_EVERY_MS = 3000;

interface ConnectionsProps {
  ports?: number[];
  reached?: HostTraffic[];
  className: string;
}

/** Where a command listens, and the hosts that it reached. */
export function Connections({ ports = [], reached = [], className }: ConnectionsProps): ReactNode {
  if (ports.length + reached.length === 0) return null;
  return (
    <ul
      aria-label="Connections"
      className={`flex flex-wrap gap-x-4 gap-y-0.5 text-muted text-xs ${className}`}
    >
      {ports.map((port) => (
        <li key={port} className="flex items-center gap-1.5 touch:*:leading-11">
          <AppWindow size={12} className="shrink-0" /> <AppLink href={`localhost:${port}`} />
        </li>
      ))}
      {reached.map(({ host, sent_bytes, received_bytes }) => (
        <li key={host} className="flex items-center gap-1.5 wrap-anywhere">
          <Globe size={12} className="shrink-0" />
          {host}: {formatBytes(sent_bytes)} sent, {formatBytes(received_bytes)} received
        </li>
      ))}
    </ul>
  );
}
