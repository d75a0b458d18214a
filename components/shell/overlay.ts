import { create } from "zustand";

type Overlay = "sidebar" | "search";

export const useOverlay = create<{ open?: Overlay }>(() => ({}));

export function openOverlay(open: Overlay): void {
  useOverlay.setState({ open });
}

export function closeOverlay(): void {
  useOverlay.setState({ open: undefined });
}
