const COMMENT_OR_ROOT = /<!--.*?(?:-->|$)|<svg(?=[\s>])([^>]*)/gs;

/** Models write SVG as it stands inside HTML, without the namespaces that an `img` needs on its root. */
export function withNamespaces(start: Buffer): Buffer {
  // In Latin-1, a character's index is its byte's.
  const text = start.toString("latin1");
  for (const { 1: attributes, index } of text.matchAll(COMMENT_OR_ROOT)) {
    if (attributes === undefined) continue;
    let missing = "";
    if (!/\sxmlns\s*=/.test(attributes)) missing += ' xmlns="http://www.w3.org/2000/svg"';
    if (text.includes("xlink:") && !/\sxmlns:xlink\s*=/.test(attributes))
      missing += ' xmlns:xlink="http://www.w3.org/1999/xlink"';
    const at = index + "<svg".length;
    return Buffer.concat([start.subarray(0, at), Buffer.from(missing), start.subarray(at)]);
  }
  return start;
}
