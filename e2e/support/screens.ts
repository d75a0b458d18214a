import { expect, test } from "@playwright/test";
import axe from "axe-core";

export const SIZES = { desktop: { width: 1280, height: 900 }, phone: { width: 360, height: 760 } };

/** Controls under 44 px. Links within a sentence, the numbers of a diff's lines and bars on a time axis take the size of what they stand for. */
function smallTargets() {
  const controls = [
    ...document.querySelectorAll("button, a, select, summary, [role^=menuitem], input:not([type=checkbox])"),
  ];
  return controls
    .filter(
      (control) =>
        control.checkVisibility() && !control.closest("p > a, [data-lane], .diff-gutter, .sr-only"),
    )
    .filter((control) => Math.min(control.offsetWidth, control.offsetHeight) < 44)
    .map((control) => control.ariaLabel ?? control.textContent);
}

async function seriousViolations(page, options) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(
    (more) => window.axe.run({ resultTypes: ["violations"], ...more }),
    options,
  );
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}

/** Takes a screenshot, and checks that the page passes axe, fits and stands still. Themes differ in colours alone. */
export async function checkScreen(page, name, ready, { inBothThemes = false } = {}) {
  await expect(ready).toBeVisible();
  await page.screenshot({ path: test.info().outputPath(`${name}.png`) });
  expect.soft(await seriousViolations(page, {}), name).toEqual([]);
  expect
    .soft(
      await page.evaluate(() => [
        document.documentElement.scrollWidth - innerWidth,
        document.getAnimations().length,
        [
          ...document.querySelectorAll("[role=dialog], [role=dialog] > div, [aria-label=Conversation]"),
        ].filter((box) => box.scrollWidth > box.clientWidth + 1).length,
      ]),
      name,
    )
    .toEqual([0, 0, 0]);
  if (page.viewportSize().width === SIZES.phone.width)
    expect.soft(await page.evaluate(smallTargets), name).toEqual([]);
  if (!inBothThemes) return;
  const isDark = await page.evaluate(() => matchMedia("(prefers-color-scheme: dark)").matches);
  await page.emulateMedia({ colorScheme: isDark ? "light" : "dark" });
  const runOnly = ["color-contrast", "link-in-text-block"];
  expect.soft(await seriousViolations(page, { runOnly }), `${name}, other theme`).toEqual([]);
  await page.emulateMedia({ colorScheme: isDark ? "dark" : "light" });
}
