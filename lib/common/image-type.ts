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
