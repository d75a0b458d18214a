import sharp from "sharp";
import { expect, test } from "vitest";
import { LONGEST_SIDE, piecesOf } from "@/lib/common/picture-pieces";
import { imageForModel } from "@/lib/providers/images";
import { toolRig } from "@/lib/testing/tool-rig";

const blank = (width, height) => sharp({ create: { width, height, channels: 3, background: "white" } });

test.each([
  [1280, 12_000, 8],
  [9000, 400, 6],
  [4032, 3024, 1],
  [1179, 2556, 1],
])("a picture of %d × %d is %d overlapping pieces, which cover it", (width, height, count) => {
  const pieces = piecesOf(width, height);
  const spans = pieces.map((piece) =>
    height > width ? [piece.top, piece.top + piece.height] : [piece.left, piece.left + piece.width],
  );
  expect([pieces.length, spans[0][0], spans.at(-1)[1]]).toEqual([count, 0, Math.max(width, height)]);
  expect(spans.slice(1).filter(([start], index) => start >= spans[index][1])).toEqual([]);
});

test("a long screenshot keeps its width, whether it is read or attached", async () => {
  const png = await blank(1280, 12_000).png().toBuffer();
  const rig = await toolRig({ "long.png": png });
  const read = (offset) => rig.run("read_file", { file_path: "long.png", offset });
  expect(await read(1)).toMatchObject({
    output: "[A picture in pieces: 1 to 4 of 8. Go on with offset 5.]",
    images: { length: 4 },
  });
  expect(await read(5)).toMatchObject({
    output: "[A picture in pieces: 5 to 8 of 8.]",
    images: { length: 4 },
  });
  expect((await read(9)).output).toContain("has only 8 pieces");

  const { rest, ...first } = await imageForModel(png, "image/png");
  const sizes = await Promise.all(
    [first, ...rest].map(({ base64 }) => sharp(Buffer.from(base64, "base64")).metadata()),
  );
  expect(sizes.map(({ width, height }) => [width, height <= LONGEST_SIDE])).toEqual(
    Array(8).fill([1280, true]),
  );
});

test.each(["tiff", "avif"])("a picture in %s reaches the model as PNG", async (format) => {
  const rig = await toolRig({ scan: await blank(32, 32).toFormat(format).toBuffer() });
  expect((await rig.run("read_file", { file_path: "scan" })).images).toMatchObject([
    { mime_type: "image/png" },
  ]);
});
