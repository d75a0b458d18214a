import { ChevronLeft, ExternalLink, Monitor, RotateCw, Smartphone } from "lucide-react";
import { type FormEvent, type ReactNode, useId, useState } from "react";
import { type AppPlace, appPlaceOf } from "@/lib/view/markdown/links";
import { IconButton, iconButtonStyle } from "../../ui/button";
import { fieldsOf, Input } from "../../ui/fields";
import { useKeptText } from "../../ui/use-kept-text";
import { useChat } from "../chat-context";
import { AppFrame } from "./app-frame";

const WIDTHS = [
  { label: "Phone width", icon: Smartphone, pixels: 390 },
  { label: "Desktop width", icon: Monitor, pixels: 1280 },
];

interface AppViewProps {
  place: AppPlace;
  /** The app's own origin. */
  url: string;
  ports: number[];
}

/** An app in a frame, below its address. Without a chosen width, it has the panel's. */
export function AppView({ place, url, ports }: AppViewProps): ReactNode {
  const chat = useChat();
  const listId = useId();
  const [loads, setLoads] = useState(0);
  const [moved, setMoved] = useState<{ from: AppPlace; path: string }>();
  const path = moved?.from === place ? moved.path : place.path;
  const [width, setWidth] = useKeptText("preview-width");
  const addressOf = (own: string): string => url + own.replace(/^\/+/, "");
  const shown = `localhost:${place.port}${path}`;
  function load(wanted: AppPlace): void {
    chat.openApp(wanted);
    setLoads(loads + 1);
  }
  function go(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    const typed = fieldsOf(event.currentTarget).address?.trim() ?? "";
    load(appPlaceOf(typed.replaceAll(" ", "%20")) ?? { port: place.port, path: typed.replace(/^\/*/, "/") });
  }
  return (
    <div className="flex h-full flex-col">
      <form onSubmit={go} className="flex items-center gap-1 border-b p-1.5">
        <IconButton
          icon={ChevronLeft}
          label="All ports"
          onClick={() => chat.store.setState({ app: undefined })}
        />
        <IconButton icon={RotateCw} label="Reload" data-repeatable onClick={() => load({ ...place, path })} />
        <Input
          key={shown}
          name="address"
          aria-label="Address"
          list={listId}
          defaultValue={shown}
          className="h-8! flex-1 touch:h-11!"
        />
        <datalist id={listId}>
          {ports.map((port) => (
            <option key={port} value={`localhost:${port}/`} />
          ))}
        </datalist>
        {WIDTHS.map(({ label, icon, pixels }) => (
          <IconButton
            key={label}
            icon={icon}
            label={label}
            aria-pressed={Number(width) === pixels}
            onClick={() => setWidth(Number(width) === pixels ? undefined : String(pixels))}
            className={`aria-pressed:bg-tint aria-pressed:text-ink ${icon === Smartphone ? "max-sm:hidden" : ""}`}
          />
        ))}
        <a
          href={addressOf(path)}
          target="_blank"
          rel="noopener noreferrer"
          aria-label="Open in a tab"
          title="Open in a tab"
          className={iconButtonStyle()}
        >
          <ExternalLink size={16} />
        </a>
      </form>
      <AppFrame
        key={`${place.path} ${loads}`}
        src={addressOf(place.path)}
        onMove={(to) => setMoved({ from: place, path: to })}
        width={Number(width) || undefined}
      />
    </div>
  );
}
