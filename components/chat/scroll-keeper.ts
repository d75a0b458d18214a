const AT_BOTTOM_PX = 6;

/**
 * Follows the end of a growing list while the reader is there, and otherwise holds what they are
 * reading in place. Browsers' own scroll anchoring isn't everywhere, and is off at the very top.
 */
export class ScrollKeeper {
  private following = true;
  private lastTop = 0;
  private anchor: { element: Element; offset: number } | undefined;
  private readonly observer = new ResizeObserver(() => this.onResize());
  /** Catches a shrink that is followed by growth before the next frame, which would pass for a scroll up. */
  private readonly mutations = new MutationObserver(() => this.onResize());
  private readonly listening = new AbortController();

  constructor(
    private readonly viewport: HTMLElement,
    private readonly content: HTMLElement,
    private readonly onFollowing: (following: boolean) => void,
  ) {
    const { signal } = this.listening;
    viewport.addEventListener("scroll", () => this.onScroll(), { signal, passive: true });
    viewport.addEventListener("click", (event) => this.onClick(event), { signal, capture: true });
    this.observer.observe(content);
    this.observer.observe(viewport);
    this.mutations.observe(content, { childList: true, subtree: true });
    this.follow();
  }

  close(): void {
    this.listening.abort();
    this.observer.disconnect();
    this.mutations.disconnect();
  }

  follow(): void {
    this.setFollowing(true);
    this.scrollTo(this.viewport.scrollHeight);
  }

  showStart(): void {
    this.reveal(this.content, 0);
  }

  /** Scrolls until a place is that far down the viewport, from 0 to 1. */
  reveal(place: Element | Range, share = 1 / 3): void {
    this.setFollowing(false);
    this.scrollTo(this.offsetOf(place) - this.viewport.clientHeight * share);
    this.hold(place instanceof Range ? (place.startContainer.parentElement ?? undefined) : place);
  }

  private get atBottom(): boolean {
    const { scrollHeight, scrollTop, clientHeight } = this.viewport;
    return scrollHeight - scrollTop - clientHeight <= AT_BOTTOM_PX;
  }

  private onScroll(): void {
    const { scrollTop } = this.viewport;
    if (scrollTop === this.lastTop) return;
    if (this.atBottom) this.setFollowing(true);
    else if (scrollTop < this.lastTop) this.setFollowing(false);
    this.lastTop = scrollTop;
    if (this.following) return;
    this.correct();
    this.hold(this.firstVisible());
  }

  /** A card that is opened stays under the pointer, however much it grows. */
  private onClick({ target }: MouseEvent): void {
    const toggle = target instanceof Element ? target.closest("[aria-expanded]:not([aria-haspopup])") : null;
    if (!toggle) return;
    this.setFollowing(false);
    this.hold(toggle);
  }

  private onResize(): void {
    const movedUp = this.viewport.scrollTop < this.lastTop && !this.atBottom;
    if (movedUp) this.onScroll();
    if (!this.following) this.correct();
    if (this.following || this.atBottom) this.follow();
  }

  private correct(): void {
    if (!this.anchor?.element.isConnected) return;
    const moved = this.offsetOf(this.anchor.element) - this.anchor.offset;
    if (Math.abs(moved) < 1) return;
    this.anchor.offset += moved;
    this.scrollTo(this.viewport.scrollTop + moved);
  }

  /** Halves its way down the list of anchors, which are in the page's order. */
  private firstVisible(): Element | undefined {
    const anchors = this.content.querySelectorAll("[data-anchor]");
    let low = 0;
    for (let high = anchors.length - 1; low < high; ) {
      const middle = Math.ceil((low + high) / 2);
      const element = anchors[middle];
      if (element && this.offsetOf(element) <= this.viewport.scrollTop) low = middle;
      else high = middle - 1;
    }
    return anchors[low];
  }

  private hold(element: Element | undefined): void {
    this.anchor = element && { element, offset: this.offsetOf(element) };
  }

  private offsetOf(element: Element | Range): number {
    return element.getBoundingClientRect().top - this.content.getBoundingClientRect().top;
  }

  private scrollTo(top: number): void {
    this.viewport.scrollTop = top;
    this.lastTop = this.viewport.scrollTop;
  }

  private setFollowing(following: boolean): void {
    if (following) this.anchor = undefined;
    if (following !== this.following) this.onFollowing(following);
    this.following = following;
  }
}
