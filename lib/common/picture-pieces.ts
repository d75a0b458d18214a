/** Providers scale larger pictures down themselves, after the upload and within limits on its size. */
export const LONGEST_SIDE = 1568;

/** Below this share of its size, a screenshot's text gets hard to read. */
const LEGIBLE_SCALE = 0.6;
/** So that each line of text is whole in one piece. */
const OVERLAP = 60;

export interface Region {
  left: number;
  top: number;
  width: number;
  height: number;
}

/** How to cut a picture along its length, so that its text stays legible. One of ordinary proportions stays whole. */
export function piecesOf(width: number, height: number, atMost = Number.POSITIVE_INFINITY): Region[] {
  const [breadth, length] = [Math.min(width, height), Math.max(width, height)];
  const side = Math.max(LONGEST_SIDE, breadth);
  const count =
    length <= Math.max(LONGEST_SIDE / LEGIBLE_SCALE, 2 * breadth)
      ? 1
      : Math.min(atMost, Math.ceil((length - OVERLAP) / (side - OVERLAP)));
  const step = (length - OVERLAP) / count;
  return Array.from({ length: count }, (_, index) => {
    const start = Math.round(index * step);
    const size = (index === count - 1 ? length : Math.round((index + 1) * step) + OVERLAP) - start;
    return height > width
      ? { left: 0, top: start, width, height: size }
      : { left: start, top: 0, width: size, height };
  });
}
