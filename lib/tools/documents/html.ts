import { Defuddle } from "defuddle/node";
import { parseHTML } from "linkedom";

/** One embedded picture would fill several outputs with characters that say nothing. */
const EMBEDDED = /(?<=\]\(<?|=")data:[^\s)">]{200,}/g;

/** A page's main content as Markdown. */
export async function markdownOf(html: string, url: string): Promise<string> {
  // Browsers add a body that a page leaves out, and keep what follows its end. linkedom doesn't.
  const open = html.replace(/<\/(body|html)\s*>/gi, "");
  const { document } = parseHTML(/<body[\s>]/i.test(open) ? open : `<html><body>${open}`);
  const refresh = document.querySelector('meta[http-equiv="refresh" i]')?.getAttribute("content");
  // With `useAsync`, it would ask other hosts for what a page lacks.
  const { title, content } = await Defuddle(document, url, { markdown: true, useAsync: false });
  const body = content.replace(EMBEDDED, "data:…").trim() || whyEmpty(refresh ?? "", url);
  return title ? `# ${title}\n\n${body}` : body;
}

function whyEmpty(refresh: string, url: string): string {
  const target = /url\s*=\s*['"]?([^'"]+)/i.exec(refresh)?.[1];
  return target && URL.canParse(target, url)
    ? `[The page only redirects. To go on, fetch ${new URL(target, url).href}]`
    : "[The page has no text. It may need JavaScript to show any.]";
}
