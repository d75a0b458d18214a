import { Defuddle } from "defuddle/node";
import { parseHTML } from "linkedom";

/** A page's main content as Markdown. */
export async function markdownOf(html: string, url: string): Promise<string> {
  // Browsers add what a page leaves out. linkedom doesn't.
  const { document } = parseHTML(/<body[\s>]/i.test(html) ? html : `<html><body>${html}</body></html>`);
  // With `useAsync`, it would ask other hosts for what a page lacks.
  const { title, content } = await Defuddle(document, url, { markdown: true, useAsync: false });
  const body = content.trim() || "[The page has no text. It may need JavaScript to show any.]";
  return title ? `# ${title}\n\n${body}` : body;
}
