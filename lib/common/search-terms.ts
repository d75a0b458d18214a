/** Text that a `text` column accepts. */
export function storable(text: string): string {
  return text.toWellFormed().replaceAll("\0", " ");
}

/** Without case, width and accents. What `lower()` does beyond ASCII would depend on the database's locale. */
export function foldForSearch(text: string): string {
  return storable(text)
    .toLowerCase()
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC");
}

export function searchTerms(query: string): string[] {
  return foldForSearch(query).split(/\s+/).filter(Boolean);
}
