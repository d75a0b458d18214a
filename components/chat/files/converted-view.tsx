import { Fragment, type ReactNode, useState } from "react";
import { address } from "@/lib/client/api";
import { Markdown } from "../../markdown/markdown";
import { Button } from "../../ui/button";
import { ErrorText, Loading } from "../../ui/states";
import { useFetched } from "../../ui/use-fetched";
import { useChat } from "../chat-context";

/** Ends a stretch of text at the blank line after a picture's mark. */
const AFTER_PICTURE = /(?<=\[Picture \d+[\]:].*)\n\n/;

/** A notebook or an Office document as the model reads it, in parts. */
export function ConvertedView({
  path,
  version,
  offset = 1,
}: {
  path: string;
  version: string;
  offset?: number;
}): ReactNode {
  const { data, error } = useFetched(
    address("/api/sessions/{id}/files/document", { id: useChat().id, query: { path, offset } }),
    version,
  );
  const [showsMore, setShowsMore] = useState(false);
  if (!data) return error ? <ErrorText>{error}</ErrorText> : <Loading what="the document" />;
  const stretches = data.text.split(AFTER_PICTURE);
  return (
    <div className={`space-y-3 pb-4 ${offset === 1 ? "px-2" : ""}`}>
      {stretches.map((text, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: stretches have nothing else to go by
        <Fragment key={index}>
          <Markdown text={text} />
          {data.pictures
            .filter(({ number }) => new RegExp(`\\[Picture ${number}[\\]:]`).test(text))
            .map(({ number, url }) => (
              <img
                key={number}
                src={url}
                alt={`Number ${number} of the document`}
                className="picture max-h-96"
              />
            ))}
        </Fragment>
      ))}
      {data.next &&
        (showsMore ? (
          <ConvertedView path={path} version={version} offset={data.next} />
        ) : (
          <Button onClick={() => setShowsMore(true)}>Show more</Button>
        ))}
    </div>
  );
}
