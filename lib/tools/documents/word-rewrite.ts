// mammoth drops what it doesn't know. These rewrite such parts of a Word file as plain runs of text.
import { at, attribute, childrenOf, within, wordsIn } from "./office-package";
import type { Numbering } from "./word-numbering";

/** HTML would fold the spaces that indent a list. No document has this character. */
export const INDENT = "\ufdd0";

export function rewriteUnknown(part: Element): void {
  for (const mark of within(part, "commentReference"))
    replaceInRun(mark, ` [Comment ${attribute(mark, "id")}]`);
  for (const formula of [...within(part, "oMathPara"), ...within(part, "oMath")]) {
    const terms = within(formula, "t").map(({ textContent }) => textContent);
    formula.parentNode?.replaceChild(
      runOf(part, `[Formula, without its layout: ${terms.join(" ")}]`),
      formula,
    );
  }
  for (const ruby of within(part, "ruby"))
    replaceInRun(ruby, `${wordsIn(at(ruby, "rubyBase"))}(${wordsIn(at(ruby, "rt"))})`);
  for (const gap of [...within(part, "ptab"), ...within(part, "cr")]) replaceInRun(gap, " ");
  for (const field of within(part, "fldChar")) {
    const list = at(field, "ffData", "ddList");
    const chosen = childrenOf(list, "listEntry")[Number(attribute(at(list, "result"), "val"))];
    if (chosen) field.parentNode?.insertBefore(textOf(field, attribute(chosen, "val")), field);
  }
  for (const wrapper of ["fldSimple", "dir", "bdo", "customXml"].flatMap((name) => within(part, name))) {
    for (const child of childrenOf(wrapper)) wrapper.parentNode?.insertBefore(child, wrapper);
    wrapper.parentNode?.removeChild(wrapper);
  }
  for (const row of within(part, "tr")) {
    const skipped = Math.min(Number(attribute(at(row, "trPr", "gridBefore"), "val")), 100);
    for (let cell = 0; cell < skipped; cell++) row.insertBefore(elementOf(row, "tc"), at(row, "tc") ?? null);
  }
}

function elementOf({ ownerDocument, namespaceURI, prefix }: Element, name: string): Element {
  return ownerDocument.createElementNS(namespaceURI, `${prefix}:${name}`);
}

function textOf(like: Element, text: string): Element {
  const element = elementOf(like, "t");
  element.appendChild(like.ownerDocument.createTextNode(text));
  return element;
}

function runOf(like: Element, text: string): Element {
  const run = elementOf(like, "r");
  run.appendChild(textOf(like, text));
  return run;
}

export function replaceInRun(element: Element, text: string): void {
  element.parentNode?.replaceChild(textOf(element, text), element);
}

export function writeListLabels(document: Element, numbering: Numbering): void {
  for (const paragraph of within(document, "p")) {
    const [item, properties] = [numbering.labelOf(paragraph), at(paragraph, "pPr")];
    if (!item || !properties) continue;
    for (const place of childrenOf(properties, "numPr")) properties.removeChild(place);
    paragraph.insertBefore(
      runOf(document, `${INDENT.repeat(item.depth)}${item.label} `),
      properties.nextSibling,
    );
  }
}
