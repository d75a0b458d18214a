const IMAGE_SIGNATURES: [string, RegExp][] = [
  ["image/png", /^89504e470d0a1a0a/],
  ["image/jpeg", /^ffd8ff/],
  ["image/gif", /^474946383[79]61/],
  ["image/webp", /^52494646.{8}57454250/],
];

/** The raster formats that models take. SVG can hold script, so it counts as a file. */
export function imageTypeOf(bytes: Buffer): string | undefined {
  const start = bytes.toString("hex", 0, 12);
  return IMAGE_SIGNATURES.find(([, signature]) => signature.test(start))?.[0];
}

/** Headers under which no content can run as a page: images show, and all else is saved. */
export function downloadHeaders(name: string, type: string | undefined): Record<string, string> {
  const encoded = encodeURIComponent(name.toWellFormed()).replace(
    /['()*]/g,
    (char) => `%${char.charCodeAt(0).toString(16)}`,
  );
  return {
    "content-type": type ?? "application/octet-stream",
    "content-disposition": `${type?.startsWith("image/") ? "inline" : "attachment"}; filename*=UTF-8''${encoded}`,
    "content-security-policy": "sandbox; default-src 'none'",
    "cross-origin-resource-policy": "same-origin",
  };
}

/** A response body that is produced as it is read. */
export function streamOf(pieces: AsyncIterable<string | Uint8Array>): ReadableStream<Uint8Array> {
  const source = pieces[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(controller): Promise<void> {
      const next = await source.next();
      if (next.done) controller.close();
      else controller.enqueue(typeof next.value === "string" ? Buffer.from(next.value) : next.value);
    },
    async cancel(): Promise<void> {
      await source.return?.();
    },
  });
}
