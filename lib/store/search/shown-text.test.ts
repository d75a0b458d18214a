import { expect, test } from "vitest";
import { htmlOf, outlineOf } from "@/lib/testing/markdown";
import { shownText } from "./shown-text";

const wordsIn = (text) => text.trim().split(/\s+/).join(" ");
const onThePage = (markdown) =>
  outlineOf(htmlOf(markdown), { isWefts: true })
    .replace(/⟦\/?(strong|em|del|code|a)⟧/g, "")
    .replace(/⟦.*?⟧/g, " ");

test.each([
  "这是**数据库**迁移，和*「重点」*以及~~旧的~~内容",
  "un**believ**able, ***both***, **bold *inside***, _under_ and __double__",
  "**over\ntwo lines** and `a **b** c` and ``x ` y``",
  "2*3*4, snake_case_name, __init__.py, 3~5, a * b, *.ts or *.js",
  "In src/**/*.ts",
  "\\*not\\* emphasis, &amp; &lt;b&gt; &#65;, <b>tags</b> and rows[0](",
  "See [the **guide**](https://a.example/x_(y)), <https://b.example> or https://c.example/_a_/b.",
  "# Title\n\n> quoted **words**\n\n- one\n- [x] two\n\n1. three\n\n---\n\nEnd",
  "- *open\n- close*",
  "| a | b |\n|---|:-:|\n| **x** | `y|z`<br>w |",
  "Run:\n\n```sh\n# keep **this**\n- and | this\n```\n\n1. In a list\n\n    ```\n    a_b_ *c*\n    ```",
  "It costs $5, or **$10** with tax.",
])("%j is indexed as the page shows it", (markdown) => {
  expect(wordsIn(shownText(markdown))).toBe(wordsIn(onThePage(markdown)));
});

test("alerts and footnotes lose their marks, and a formula keeps its own", () => {
  expect(shownText("> [!NOTE]\n> 数据[^1]库 $a_1*b_1*c$\n\n[^1]: A note")).toBe("数据库 $a_1*b_1*c$\nA note");
});

test.each([
  "[",
  "[a](",
  "[[a]",
  "*a ",
  "_",
  "`",
  "``a",
  "$a ",
  "\\(",
  "> ",
  "- ",
  "|",
  "<http:",
  "a\n",
  "```md\n",
])("200,000 characters of %j are read in well under a second", (piece) => {
  const before = process.cpuUsage();
  shownText(`${piece.repeat(200_000 / piece.length)}x`);
  expect(process.cpuUsage(before).user / 1000).toBeLessThan(1000);
});
