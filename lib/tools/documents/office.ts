import { OfficePackage } from "./office-package";
import type { Pictures } from "./pictures";

/** A file's own parts say what it is, since an address often has no ending and a name can lie. */
export async function markdownOfOffice(bytes: Buffer, pictures: Pictures): Promise<string> {
  const isZip = bytes.toString("latin1", 0, 2) === "PK";
  const names = (name: string): boolean => !isZip && bytes.includes(name, 0, "utf16le");
  if (names("EncryptedPackage")) throw new Error("It is encrypted. Ask for a copy without a password.");
  if (names("WordDocument") || names("PowerPoint Document"))
    throw new Error(
      "It has the format of Office 2003. Convert it first, as with `soffice --convert-to docx` or `pptx`.",
    );
  const file = isZip ? await OfficePackage.open(bytes) : undefined;
  const main = (await file?.mainPart()) ?? "";
  if (main.startsWith("word/")) return (await import("./word")).markdownOfWord(bytes, pictures);
  if (main.startsWith("ppt/")) return (await import("./powerpoint")).markdownOfSlides(bytes, pictures);
  const isWorkbook =
    main.startsWith("xl/") ||
    names("Workbook") ||
    String(await file?.bytes("mimetype")).endsWith(".spreadsheet");
  if (!isWorkbook) throw new Error("It is none of Word, Excel or PowerPoint, or is broken.");
  return (await import("./excel")).markdownOfWorkbook(bytes, pictures);
}
