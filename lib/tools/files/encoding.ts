import { isUtf8 } from "node:buffer";

type Encoding = "utf-8" | "utf-16le" | "utf-16be" | "windows-1252";

/** A file's text, such that encoding it again gives the same bytes. */
export interface Decoded {
  text: string;
  encoding: Encoding;
  bom: Buffer;
}

const BOMS: [Encoding, Buffer][] = [
  ["utf-8", Buffer.from([0xef, 0xbb, 0xbf])],
  ["utf-16le", Buffer.from([0xff, 0xfe])],
  ["utf-16be", Buffer.from([0xfe, 0xff])],
];

/** Bytes 0x80 to 0x9f. In the rest, Windows-1252 is Latin-1. */
const WINDOWS_1252 = "€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";
const UTF8_SEQUENCE =
  /[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf])[\x80-\xbf]|(?:\xf0[\x90-\xbf]|\xf4[\x80-\x8f]|[\xf1-\xf3][\x80-\xbf])[\x80-\xbf]{2}|[\x80-\xff]/g;
/** A stray byte in UTF-8 is carried as a lone surrogate. */
const STRAY_BASE = 0xdc00;
const STRAY = /([\udc80-\udcff])/u;
const SAMPLE_BYTES = 8192;

/** `undefined` for a binary file. */
export function decode(bytes: Buffer): Decoded | undefined {
  const [marked, bom = Buffer.alloc(0)] =
    BOMS.find(([, mark]) => bytes.subarray(0, mark.length).equals(mark)) ?? [];
  const body = bytes.subarray(bom.length);
  const encoding = marked ?? guessUtf16(body) ?? guessEightBit(body);
  if (encoding.startsWith("utf-16") && body.length % 2 === 1) return undefined;
  const text = textOf(body, encoding);
  return looksBinary(text) ? undefined : { text, encoding, bom };
}

export function encode({ text, encoding, bom }: Decoded): Buffer {
  return Buffer.concat([bom, bytesOf(text, encoding)]);
}

function guessUtf16(bytes: Buffer): Encoding | undefined {
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  const zerosAt = (parity: number): number =>
    sample.filter((byte, index) => byte === 0 && index % 2 === parity).length;
  if (sample.length < 4 || !sample.includes(0)) return undefined;
  const [even, odd] = [zerosAt(0), zerosAt(1)];
  if (Math.max(even, odd) < sample.length / 4 || Math.min(even, odd) > sample.length / 50) return undefined;
  return odd > even ? "utf-16le" : "utf-16be";
}

function guessEightBit(bytes: Buffer): Encoding {
  if (isUtf8(bytes)) return "utf-8";
  const found = bytes.toString("latin1", 0, 64 * SAMPLE_BYTES).match(UTF8_SEQUENCE) ?? [];
  return found.filter((sequence) => sequence.length > 1).length * 2 >= found.length && found.length > 0
    ? "utf-8"
    : "windows-1252";
}

function textOf(bytes: Buffer, encoding: Encoding): string {
  if (encoding === "utf-16le") return bytes.toString("utf16le");
  if (encoding === "utf-16be") return Buffer.from(bytes).swap16().toString("utf16le");
  if (encoding === "windows-1252") {
    return bytes
      .toString("latin1")
      .replace(/[\x80-\x9f]/g, (char) => WINDOWS_1252.charAt(char.charCodeAt(0) - 0x80));
  }
  if (isUtf8(bytes)) return bytes.toString();
  return bytes
    .toString("latin1")
    .replace(UTF8_SEQUENCE, (run) =>
      run.length > 1
        ? Buffer.from(run, "latin1").toString()
        : String.fromCharCode(STRAY_BASE + run.charCodeAt(0)),
    );
}

function bytesOf(text: string, encoding: Encoding): Buffer {
  if (encoding === "utf-16le") return Buffer.from(text, "utf16le");
  if (encoding === "utf-16be") return Buffer.from(text, "utf16le").swap16();
  if (encoding === "utf-8") {
    const runs = text
      .split(STRAY)
      .map((run, index) => (index % 2 ? Buffer.of(run.charCodeAt(0) - STRAY_BASE) : Buffer.from(run)));
    return Buffer.concat(runs);
  }
  const narrowed = text.replace(/[\u0100-\u{10ffff}]/gu, (char) => {
    const index = WINDOWS_1252.indexOf(char);
    if (index < 0)
      throw new Error(
        `The file is saved as Windows-1252 (Latin-1), which has no "${char}". Nothing was changed.`,
      );
    return String.fromCharCode(0x80 + index);
  });
  return Buffer.from(narrowed, "latin1");
}

function looksBinary(text: string): boolean {
  const sample = text.slice(0, SAMPLE_BYTES);
  const controls = sample.replace(/[\t-\r -\uffff]/g, "").replaceAll("\x1b", "");
  return controls.includes("\0") || controls.length > Math.max(2, sample.length / 20);
}
