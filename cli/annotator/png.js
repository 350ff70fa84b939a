// A canvas has only 8-bit colours, and would lose a label image's indices, 16-bit values and texts.

const pngSignature = Uint8Array.of(137, 80, 78, 71, 13, 10, 26, 10);
const crcTable = Uint32Array.from({length: 256}, (_, byte) => {
  let crc = byte;
  for (let bit = 0; bit < 8; ++bit) crc = crc & 1 ? 0xedb88320 ^ (crc >>> 1) : crc >>> 1;
  return crc;
});

const utf8 = (text) => new TextEncoder().encode(text);
const bigEndian = (...words) =>
  Uint8Array.from(words.flatMap((word) => [word >>> 24, word >>> 16, word >>> 8, word]));

async function piped(parts, stream) {
  return new Uint8Array(await new Response(new Blob(parts).stream().pipeThrough(stream)).arrayBuffer());
}

function chunkOf(type, data) {
  const step = (crc, byte) => crcTable[(crc ^ byte) & 255] ^ (crc >>> 8);
  return [bigEndian(data.length), type, data, bigEndian(~data.reduce(step, utf8(type).reduce(step, -1)))];
}

/** Writes the indices of a `palette`, or 16-bit values if there is none. */
export async function encodePng({width, height, values, palette, texts}) {
  const bytes = palette ? 1 : 2, rows = new Uint8Array(height * (1 + bytes * width));
  for (let y = 0, at = 1; y < height; ++y, ++at) {
    for (let pixel = y * width; pixel < (y + 1) * width; ++pixel) {
      if (!palette) rows[at++] = values[pixel] >> 8;
      rows[at++] = values[pixel];
    }
  }
  return new Blob([
    pngSignature,
    ...chunkOf("IHDR", Uint8Array.of(...bigEndian(width, height), 8 * bytes, palette ? 3 : 0, 0, 0, 0)),
    ...palette ? chunkOf("PLTE", Uint8Array.from(palette.flat())) : [],
    ...Object.entries(texts).flatMap(([key, text]) => chunkOf("iTXt", utf8(`${key}\0\0\0\0\0${text}`))),
    ...chunkOf("IDAT", await piped([rows], new CompressionStream("deflate"))),
    ...chunkOf("IEND", new Uint8Array(0)),
  ], {type: "image/png"});
}

export const isPng = (bytes) => pngSignature.every((byte, i) => bytes[i] === byte);

function unfilter(rows, pitch, step) {
  for (let row = 0; row < rows.length; row += pitch) {
    for (let at = row + 1; rows[row] > 0 && at < row + pitch; ++at) {
      const left = at - step > row ? rows[at - step] : 0, above = row > 0 ? rows[at - pitch] : 0;
      const corner = at - step > row && row > 0 ? rows[at - pitch - step] : 0;
      const error = (guess) => Math.abs(left + above - corner - guess);
      const paeth = [above, corner].reduce((a, b) => (error(b) < error(a) ? b : a), left);
      rows[at] += [0, left, above, (left + above) >> 1, paeth][rows[row]];
    }
  }
}

/** Reads the values or indices of a PNG with one channel. `checkSize` may throw first. */
export async function decodePng(bytes, checkSize) {
  const view = new DataView(bytes.buffer), parts = [], texts = new Map();
  const width = view.getUint32(16), height = view.getUint32(20), [depth, kind, , , interlace] = bytes.subarray(24);
  checkSize(width, height);
  if ((kind !== 0 && kind !== 3) || interlace) {
    throw new Error("a label PNG must be gray or have a palette, and must not be interlaced");
  }
  let colours = new Uint8Array(0);
  for (let at = 8; at + 12 <= bytes.length; at += 12 + view.getUint32(at)) {
    const type = new TextDecoder().decode(bytes.subarray(at + 4, at + 8));
    const data = bytes.subarray(at + 8, at + 8 + view.getUint32(at));
    if (type === "IDAT") parts.push(data);
    if (type === "PLTE") colours = data;
    if (type !== "iTXt" && type !== "tEXt") continue;
    const fields = new TextDecoder().decode(data).split("\0");
    texts.set(fields[0], fields.pop());
  }
  const pitch = 1 + Math.ceil(width * depth / 8), values = new Uint16Array(width * height);
  const rows = await piped(parts, new DecompressionStream("deflate")).catch(() => []);
  if (rows.length !== pitch * height) throw new Error("the PNG is cut off or damaged");
  unfilter(rows, pitch, depth === 16 ? 2 : 1);
  for (let y = 0; y < height; ++y) {
    for (let x = 0; x < width; ++x) {
      const at = y * pitch + 1 + (x * depth >> 3);
      values[y * width + x] = depth === 16 ? rows[at] << 8 | rows[at + 1] :
        rows[at] >> (8 - depth - x * depth % 8) & ((1 << depth) - 1);
    }
  }
  return {values, texts, colours};
}
