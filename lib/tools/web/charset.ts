import { isKnownEncoding } from "../text/encoding";

const BOM = /^(\xef\xbb\xbf|\xff\xfe|\xfe\xff)/;
const CHARSET = /charset\s*=\s*["']?([\w-]+)/i;
const IN_META = new RegExp(`<meta\\s[^>]*${CHARSET.source}`, "i");

/** The encoding that a browser would take from a response. Without one, the bytes tell. */
export function charsetOf(contentType: string, bytes: Buffer, isHtml: boolean): string | undefined {
  const start = bytes.toString("latin1", 0, 1024);
  if (BOM.test(start)) return undefined;
  const declared = encodingNamed(CHARSET.exec(contentType)?.[1]);
  if (declared?.startsWith("utf-16")) return declared;
  // Some servers add a charset to every type, archives included.
  if (!isHtml) return start.includes("\0") ? undefined : declared;
  // A tag that could be read as ASCII is wrong about UTF-16.
  return declared ?? encodingNamed(IN_META.exec(start)?.[1])?.replace(/^utf-16.*/, "utf-8");
}

/** On the web, some labels stand for a larger set: ISO-8859-1 for Windows-1252. */
function encodingNamed(label: string | undefined): string | undefined {
  try {
    const encoding = label && new TextDecoder(label).encoding;
    return encoding && isKnownEncoding(encoding) ? encoding : undefined;
  } catch {
    return undefined;
  }
}
