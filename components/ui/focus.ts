/** Moves the focus off a control that is about to vanish: to the composer, unless that would open a phone's keyboard. */
export function keepFocus(): void {
  const composer = matchMedia("(pointer: fine)").matches ? document.getElementById("composer") : null;
  (composer ?? document.getElementById("main"))?.focus({ preventScroll: true });
}

const LOOK_EVERY_MS = 200;

/** When the focused button vanishes or is switched off, the focus goes to what was around it. Browsers send no event for either. */
export function rescueFocus(signal: AbortSignal): void {
  let timer: ReturnType<typeof setInterval> | undefined;
  function watch(event: FocusEvent): void {
    clearInterval(timer);
    const button = event.target;
    if (!(button instanceof HTMLButtonElement)) return;
    const around = event
      .composedPath()
      .filter((node) => node instanceof HTMLElement && node !== button && node.hasAttribute("tabindex"));
    timer = setInterval(() => {
      const isUsable = button.isConnected && !button.disabled;
      if (isUsable && document.activeElement === button) return;
      clearInterval(timer);
      if (isUsable || signal.aborted) return;
      const nearest = around.find((node) => node instanceof HTMLElement && node.isConnected);
      if (nearest instanceof HTMLElement) nearest.focus({ preventScroll: true });
      else keepFocus();
    }, LOOK_EVERY_MS);
  }
  window.addEventListener("focusin", watch, { signal });
}
