/** A count of tokens as people write it: 128000, 128,000, 128.000, 128 000, 128k or 1M. */
export function parseTokenCount(typed: string): number | undefined {
  const text = typed.normalize("NFKC").trim().toLowerCase();
  const [, amount, unit] = /^(\d+(?:[.,]\d{1,2})?)\s*([km])$/.exec(text) ?? [];
  if (amount) return Math.round(Number(amount.replace(",", ".")) * (unit === "k" ? 1e3 : 1e6));
  return /^(\d+|\d{1,3}([,.\s_']\d{3})+)$/.test(text) ? Number(text.replace(/\D/g, "")) : undefined;
}

/** A price with an optional dollar sign or word, and a point or a comma before its decimals. `1,250` could be either. */
export function parsePrice(typed: string): number | undefined {
  const text = typed
    .normalize("NFKC")
    .replace(/\s/g, "")
    .replace(/^(us\$|usd|\$)|(\$|usd|(us)?dollars?)$/gi, "");
  if (/^[1-9]\d*,\d{3}$/.test(text)) return undefined;
  return /^(\d+[.,]?\d*|[.,]\d+)$/.test(text) ? Number(text.replace(",", ".")) : undefined;
}
