/** Moves the focus off a control that is about to vanish: to the composer, unless that would open a phone's keyboard. */
export function keepFocus(): void {
  const composer = matchMedia("(pointer: fine)").matches ? document.getElementById("composer") : null;
  (composer ?? document.getElementById("main"))?.focus({ preventScroll: true });
}

const LOOK_EVERY_MS = 200;

/** When the focused control vanishes or is switched off, the focus goes to what was around it. Browsers send no event for either. */
export function rescueFocus(signal: AbortSignal): void {
  let timer: ReturnType<typeof setInterval> | undefined;
  function watch(event: FocusEvent): void {
    clearInterval(timer);
    const around = event.composedPath().filter((node) => node instanceof HTMLElement);
    timer = setInterval(() => {
      if (document.activeElement !== document.body && !document.activeElement?.matches(":disabled")) return;
      clearInterval(timer);
      const nearest = around.find((node) => node.isConnected && node.matches("button:enabled, [tabindex]"));
      if (nearest) nearest.focus({ preventScroll: true });
      else if (around[0]?.matches("button")) keepFocus();
    }, LOOK_EVERY_MS);
  }
  window.addEventListener("focusin", watch, { signal });
  // Whoever clicks beside all controls means to leave them.
  window.addEventListener(
    "pointerdown",
    ({ target }) => (target instanceof Element && target.closest("button")) || clearInterval(timer),
    { signal },
  );
  signal.addEventListener("abort", () => clearInterval(timer));
}
