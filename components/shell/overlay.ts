import { create } from "zustand";

type Overlay = "sidebar" | "palette";

interface OverlayState {
  open?: Overlay;
  /** What is typed into the palette. It is kept here, because typing begins before the palette's code has loaded. */
  query: string;
  /** Enter was pressed before there were results. */
  wantsFirst: boolean;
}

export const useOverlay = create<OverlayState>(() => ({ query: "", wantsFirst: false }));

export function openOverlay(open: Overlay): void {
  useOverlay.setState({ open });
}

export function closeOverlay(): void {
  useOverlay.setState({ open: undefined, query: "", wantsFirst: false });
}

export function setQuery(query: string): void {
  useOverlay.setState({ query, wantsFirst: false });
}
