import { LIMITS } from "@/lib/protocol/limits";
import { sizeOf } from "./images";
import type { WireImage } from "./wire";

const KEPT_BYTES = 3 * LIMITS.sentImageBytes;

/** The images that were sent last, as models get them, so that each turn needn't read and scale them again. */
export class ImageCache {
  /** The one used longest ago comes first. */
  private readonly images = new Map<string, WireImage>();
  private bytes = 0;

  async get(attachmentId: string, load: () => Promise<WireImage>): Promise<WireImage> {
    const image = this.images.get(attachmentId) ?? (await load());
    if (!this.images.delete(attachmentId)) this.bytes += sizeOf(image);
    this.images.set(attachmentId, image);
    for (const [id, kept] of this.images) {
      if (this.bytes <= KEPT_BYTES) break;
      this.images.delete(id);
      this.bytes -= sizeOf(kept);
    }
    return image;
  }
}
