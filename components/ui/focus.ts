/** Moves the focus off a control that is about to vanish: to the composer, unless that would open a phone's keyboard. */
export function keepFocus(): void {
  const composer = matchMedia("(pointer: fine)").matches ? document.getElementById("composer") : null;
  (composer ?? document.getElementById("main"))?.focus({ preventScroll: true });
}
