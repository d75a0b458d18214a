import type { ReactNode } from "react";
import { downloadUrl } from "@/lib/client/binding";
import type { ToolImage } from "@/lib/protocol/messages";
import { useChat } from "../chat-context";

/** The pictures as the model was given them, whatever has become of their files. */
export function CallImages({ images }: { images: ToolImage[] }): ReactNode {
  const chat = useChat();
  return (
    <div className="flex flex-wrap gap-2 pt-0.5 pr-2 pb-2 pl-7.5">
      {images.map(({ attachment_id, name }) => {
        const address = downloadUrl(chat.attachmentAddress(attachment_id));
        return (
          <a
            key={attachment_id}
            href={address}
            target="_blank"
            rel="noreferrer"
            className="max-w-full rounded-lg"
          >
            <img
              src={address}
              alt={name}
              loading="lazy"
              className="h-40 min-w-16 rounded-lg border bg-[#fff] object-scale-down"
            />
          </a>
        );
      })}
    </div>
  );
}
