/** A file or folder of the workspace, and perhaps a line or a heading of it. */
export interface FilePlace {
  path: string;
  line?: number;
  heading?: string;
}

const LINE = /(?::(\d+)(?:[:–-]\d+)*|#L(\d+)(?:C\d+)?(?:-L?\d+(?:C\d+)?)?)$/;
const HOST =
  /^[\w.-]+\.(com|org|net|io|dev|app|ai|co|edu|gov|local|internal|test|example|lan|de|uk|cn)(:\d+)?(\/|$)/i;
/** Routers' names such as `[id]` and `(app)`, and words without case, count only as a whole part of a path. */
const PATH_AND_LINE =
  /(?<![\w\p{LC}./@:-])((?:(?:[\w\p{LC}\p{M}.@~/-]|(?<=^|\/)(?:\+|(?:[[(]+[\w.-]+[\])]+|[\p{Lo}ー]+)(?=[./]))){1,200}\.[a-zA-Z]\w{0,9}|[\w./-]*(?:(?:[Mm]ake|[Dd]ocker|[Jj]ust|Container|Gem|Rake|Jenkins|Vagrant|Proc|Caddy|Brew|Pip|Pod)file|(?:LICEN[CS]E|COPYING|NOTICE|README|CHANGELOG|CODEOWNERS)(?:-[A-Z]{1,9})?)|\.(?:env|\w+(?:ignore|rc))):\d{1,7}(?:[:–-]\d+)*)(?![\w/]|\.\d)/u;

/** The address, if it is one on the web that is safe to follow. */
export function safeHref(href: string): string | undefined {
  if (/^www\./i.test(href)) return `https://${href}`;
  return /^(https?:\/\/|mailto:|\/settings$)/i.test(href) ? href : undefined;
}

/** Where a link leads in the workspace at `root`, from a reply or from the file `document`. */
export function placeOf(href: string, root: string, document = ""): FilePlace | undefined {
  const local = href.replace(/^(file:\/\/|sandbox:)(?=\/)/i, "");
  const [ending = "", ...numbers] = LINE.exec(local) ?? [];
  const written = local.slice(0, local.length - ending.length).replace(/[?#].*/, "");
  const heading = ending ? "" : decoded(local.replace(/^[^#]*#?/, ""));
  if (!written && heading && document) return { path: document, heading };
  if (!written || /^([a-z][\w+.-]*:|\/\/)/i.test(written) || /^(tel|sms|javascript)$/i.test(written))
    return undefined;

  const path = decoded(written);
  const inside = `${path}/`.startsWith(`${root}/`) ? path.slice(root.length) : path;
  const folder = document.replace(/\/?[^/]*$/, "");
  const parts: string[] = [];
  for (const part of `${path.startsWith("/") ? "" : folder}/${inside}`.split("/")) {
    if (part === ".." && parts.length > 0 && parts.at(-1) !== "..") parts.pop();
    else if (part && part !== ".") parts.push(part);
  }
  const line = Number(numbers.find(Boolean));
  return { path: parts.join("/"), ...(line > 0 && { line }), ...(heading && { heading }) };
}

function decoded(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

/** The text in pieces, of which those such as `src/app.ts:12` name a line. */
export function splitAtPlaces(text: string): { text: string; isPlace: boolean }[] {
  if (!/:\d/.test(text) || text.length > 5000) return [{ text, isPlace: false }];
  return text
    .split(PATH_AND_LINE)
    .map((piece, index) => ({ text: piece, isPlace: index % 2 === 1 && !HOST.test(piece) }));
}

/** A page of what a job serves. */
export interface AppPlace {
  port: number;
  path: string;
}

const APP_ADDRESS =
  /((?<![\w./@-])(?:https?:\/\/)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):(\d{2,5})\b([/?#](?:[^\s"'<>`]*[^\s"'<>`.,:;!?)\]])?)?)/;

/** Where an address such as `localhost:5173/cart` leads. */
export function appPlaceOf(href: string): AppPlace | undefined {
  const found = APP_ADDRESS.exec(href);
  return found?.index === 0 ? { port: Number(found[2]), path: found[3] ?? "/" } : undefined;
}

/** The text in pieces, of which every second is such an address. */
export function splitAtApps(text: string): string[] {
  return text.split(APP_ADDRESS).filter((_, index) => index % 4 < 2);
}
