import TurndownService from "turndown";

/** The first row is the header. */
export function tableOf(rows: string[][]): string {
  const width = rows.reduce((most, row) => Math.max(most, row.length), 0);
  const cellOf = (text = ""): string =>
    text
      .trim()
      .replaceAll("|", "\\|")
      .replace(/\s*\n\s*/g, "<br>");
  const [header = "", ...body] = rows.map(
    (row) => `| ${Array.from({ length: width }, (_, column) => cellOf(row[column])).join(" | ")} |`,
  );
  return [header, `|${" --- |".repeat(width)}`, ...body].join("\n");
}

export function blocksOf(...blocks: (string | false | undefined)[]): string {
  return blocks.filter((block) => (block || "").trim()).join("\n\n");
}

export function sectionOf(heading: string, lines: string[]): string | false {
  return (
    lines.length > 0 &&
    `${heading}\n\n${lines.map((line) => `- ${line.replace(/\s*\n\s*/g, " ")}`).join("\n")}`
  );
}

export function offBaseline(text: string, isRaised: boolean): string {
  return `${isRaised ? "^" : "_"}{${text}}`;
}

/** A cell that spans others stands in the first of them, so every value stays below its header. */
export function markdownOfHtml(html: string): string {
  const service = new TurndownService({
    headingStyle: "atx",
    codeBlockStyle: "fenced",
    bulletListMarker: "-",
  });
  // A model reads the text best as it was typed.
  service.escape = (text) => text;
  service.remove(["script", "style"]);
  service.addRule("picture", {
    filter: "img",
    replacement: (_, image) => image.getAttribute("alt") || "[A picture]",
  });
  service.addRule("anchor", {
    filter: (node) => node.nodeName === "A" && !/^\w+:/.test(node.getAttribute("href") ?? ""),
    replacement: (text) => text,
  });
  // Run together, 10 and a raised 6 would read as 106. A footnote's mark has brackets already.
  service.addRule("raised", {
    filter: ["sup", "sub"],
    replacement: (text, { nodeName }) => (/^\[|^$/.test(text) ? text : offBaseline(text, nodeName === "SUP")),
  });
  service.addRule("box", {
    filter: (node) => node.nodeName === "INPUT" && node.getAttribute("type") === "checkbox",
    replacement: (_, box) => (box.hasAttribute("checked") ? "[x]" : "[ ]"),
  });
  service.addRule("table", {
    filter: "table",
    replacement(_, table) {
      const grid: string[][] = [];
      const rows = Array.from(table.querySelectorAll("tr")).filter((row) => row.closest("table") === table);
      for (const [top, row] of rows.entries()) {
        let left = 0;
        for (const cell of Array.from(row.children)) {
          while (grid[top]?.[left] !== undefined) left++;
          const spanOf = (name: string): number => Math.min(Number(cell.getAttribute(name)) || 1, 1000);
          for (let down = 0; down < Math.min(spanOf("rowspan"), rows.length - top); down++) {
            const own = grid[top + down] ?? [];
            grid[top + down] = own;
            for (let across = 0; across < spanOf("colspan"); across++)
              own[left + across] = down + across === 0 ? service.turndown(cell.innerHTML) : "";
          }
        }
      }
      return `\n\n${tableOf(Array.from(grid, (row) => row ?? []))}\n\n`;
    },
  });
  return service.turndown(html);
}

export function fenced(text: string, language = ""): string {
  const fence = "`".repeat(Math.max(2, ...(text.match(/`{3,}/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}
