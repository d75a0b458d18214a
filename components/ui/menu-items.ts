import type { LucideIcon } from "lucide-react";

export interface MenuItem {
  label: string;
  hint?: string;
  icon?: LucideIcon;
  danger?: boolean;
  disabled?: boolean;
  /** Given for each item of a section in which one is chosen. */
  isChosen?: boolean;
  run(): unknown;
}

export interface MenuSection {
  heading?: string;
  items: MenuItem[];
}
