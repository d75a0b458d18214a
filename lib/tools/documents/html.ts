import { Defuddle } from "defuddle/node";
import { parseHTML } from "linkedom";

/** One embedded picture would fill several outputs with characters that say nothing. */
const EMBEDDED = /(?<=\]\(<?|=")data:[^\s)">]{200,}/g;

/** What stands around a page's content, on every page of its site. */
const SURROUNDINGS =
  "script, style, noscript, template, svg, nav, dialog, [role=navigation], [role=banner], [role=contentinfo], [role=search], [role=dialog]";
const COOKIE_BANNER = /cookies?[-_]?(banner|consent|notice|bar|popup|law)/i;
const CALLOUT = /note|warning|caution|danger|important|tip|callout|admonition|alert/i;
const BESIDE_CONTENT = "header, footer, aside, [role=complementary]";
const INLINE = /^(A|ABBR|B|BR|CODE|EM|I|IMG|KBD|MARK|SMALL|SPAN|STRONG|SUB|SUP|TIME|U)$/;
/** A picked-out article may lack a byline or a caption, but no more. */
const LOST_CHARS = 60;
const SHELL_CHARS = 200;
const NEEDS_SCRIPTS =
  "[That is all the text that the page has without its scripts. It may need JavaScript to show the rest, which isn't run here.]";

const KEEP_ALL = {
  contentSelector: "body",
  removeExactSelectors: false,
  removePartialSelectors: false,
  removeHiddenElements: false,
  removeLowScoring: false,
  removeContentPatterns: false,
};

/** A page's content as Markdown: its article, or if that lacks comments, tabs or other words, all but the site's surroundings. */
export async function markdownOf(html: string, url: string): Promise<string> {
  // With `useAsync`, it would ask other hosts for what a page lacks.
  const options = { markdown: true, useAsync: false };
  const page = parse(html);
  const refresh = page.querySelector('meta[http-equiv="refresh" i]')?.getAttribute("content");
  const hasScripts =
    page.querySelector("script[src], script[type=module], script:not([type]), noscript") !== null;
  const asksForScripts = [...page.querySelectorAll("noscript")].some(({ textContent }) =>
    /javascript/i.test(textContent),
  );
  const article = await Defuddle(page, url, options);
  const whole = withoutSurroundings(parse(html));
  const { content } = lacksWords(article.content + article.title, whole)
    ? await Defuddle(whole, url, { ...options, ...KEEP_ALL })
    : article;
  const text = content.replace(EMBEDDED, "data:…").trim();
  const isShell =
    asksForScripts ||
    (hasScripts &&
      (/^loading\W*$/im.test(text) || lettersOf(text.replace(/\]\(.*?\)/g, "")).length < SHELL_CHARS));
  const body = text ? text + (isShell ? `\n\n${NEEDS_SCRIPTS}` : "") : whyEmpty(refresh ?? "", url);
  return article.title ? `# ${article.title}\n\n${body}` : body;
}

/** Browsers add a body that a page leaves out, and keep what follows its end. linkedom doesn't. */
function parse(html: string): Document {
  const open = html.replace(/<\/(body|html)\s*>/gi, "");
  return parseHTML(/<body[\s>]/i.test(open) ? open : `<html><body>${open}`).document;
}

function withoutSurroundings(page: Document): Document {
  for (const element of page.body.querySelectorAll(SURROUNDINGS)) element.remove();
  for (const element of page.body.querySelectorAll(BESIDE_CONTENT))
    if (!element.closest("main, article") && !CALLOUT.test(element.className)) element.remove();
  for (const element of page.body.querySelectorAll("[class*=cookie i], [id*=cookie i]"))
    if (
      COOKIE_BANNER.test(`${element.id} ${element.className}`) &&
      !element.querySelector("main, article, h1")
    )
      element.remove();
  return page;
}

const lettersOf = (text: string): string => text.replace(/[^\p{L}\p{N}]/gu, "");

/** Whether blocks of the page's own words are missing. Those that are mostly links are menus. */
function lacksWords(markdown: string, page: Document): boolean {
  const kept = lettersOf(markdown.replace(/\]\(.*?\)/g, ""));
  let lost = 0;
  for (const block of page.body.querySelectorAll("p, pre, li, td, dd, blockquote, div, section, aside")) {
    const own = [...block.childNodes].filter(
      (node) => node.nodeType === node.TEXT_NODE || INLINE.test(node.nodeName),
    );
    const letters = lettersOf(own.map(({ textContent }) => textContent).join(""));
    const linked = lettersOf(own.map((node) => (node.nodeName === "A" ? node.textContent : "")).join(""));
    // Markdown puts marks into prose, but none into code, where tabs may differ in one word.
    const samples = block.tagName === "PRE" ? [letters] : [letters.slice(0, 30), letters.slice(-30)];
    if (2 * linked.length >= letters.length || samples.every((sample) => kept.includes(sample))) continue;
    lost += block.closest("pre, aside, [role=tabpanel], [class*=comment i], [id*=comment i]")
      ? LOST_CHARS + 1
      : letters.length;
    if (lost > LOST_CHARS) return true;
  }
  return false;
}

function whyEmpty(refresh: string, url: string): string {
  const target = /url\s*=\s*['"]?([^'"]+)/i.exec(refresh)?.[1];
  return target && URL.canParse(target, url)
    ? `[The page only redirects. To go on, fetch ${new URL(target, url).href}]`
    : "[The page has no text. It may need JavaScript to show any, which isn't run here.]";
}
