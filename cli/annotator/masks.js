// A mask lists where its spans start and end, ascending, as row * width + column. No span passes
// the end of a row. So no step of an edit takes time by the image's pixels.

export const noMask = new Int32Array(0);

/** A `MaskBuilder` takes spans in order, and joins those that touch within a row. */
export class MaskBuilder {
  constructor(width) {
    this.width = width;
    this.ends = [];
  }

  add(start, end) {
    const last = this.ends.length - 1;
    if (start >= end) return;
    if (this.ends[last] === start && start % this.width !== 0) this.ends[last] = end;
    else this.ends.push(start, end);
  }

  finish() {
    return Int32Array.from(this.ends);
  }
}

/** Keeps the pixels for which `keeps(isInFirst, isInSecond)` holds. */
function combined(first, second, width, keeps) {
  const mask = new MaskBuilder(width);
  for (let i = 0, j = 0, from = 0; i < first.length || j < second.length;) {
    const takesFirst = j === second.length || first[i] <= second[j];
    const to = takesFirst ? first[i] : second[j];
    if (keeps(i % 2 === 1, j % 2 === 1)) mask.add(from, to);
    if (takesFirst) ++i;
    else ++j;
    from = to;
  }
  return mask.finish();
}

export const union = (a, b, width) => combined(a, b, width, (inA, inB) => inA || inB);
export const without = (a, b, width) => combined(a, b, width, (inA, inB) => inA && !inB);
export const intersection = (a, b, width) => combined(a, b, width, (inA, inB) => inA && inB);
export const isSame = (a, b) => a.length === b.length && a.every((end, i) => end === b[i]);
export const areaOf = (mask) => mask.reduce((sum, end, i) => (i % 2 ? sum + end : sum - end), 0);

/** Counts the starts and ends up to this pixel, which is odd within the mask. */
export function rankOf(mask, pixel) {
  let low = 0;
  for (let high = mask.length; low < high;) {
    const middle = (low + high) >> 1;
    if (mask[middle] <= pixel) low = middle + 1;
    else high = middle;
  }
  return low;
}

export const holds = (mask, pixel) => rankOf(mask, pixel) % 2 === 1;

export function forEachSpan(mask, width, visit) {
  for (let i = 0; i < mask.length; i += 2) {
    const y = Math.floor(mask[i] / width);
    visit(y, mask[i] - y * width, mask[i + 1] - y * width);
  }
}

/** Returns top, left, bottom and right. The last two are exclusive. */
export function boundsOf(mask, width) {
  const box = [Infinity, Infinity, 0, 0];
  forEachSpan(mask, width, (y, left, right) => {
    box[0] = Math.min(box[0], y);
    box[1] = Math.min(box[1], left);
    box[2] = y + 1;
    box[3] = Math.max(box[3], right);
  });
  return box;
}

/** Returns the mask of each value of a picture, by the value. */
export function masksOf(values, width) {
  const builders = new Map();
  for (let start = 0, end = 0; start < values.length; start = end) {
    const value = values[start];
    const limit = start - start % width + width;
    while (end < limit && values[end] === value) ++end;
    if (!builders.has(value)) builders.set(value, new MaskBuilder(width));
    builders.get(value).add(start, end);
  }
  return new Map([...builders].map(([value, builder]) => [value, builder.finish()]));
}

/** Returns the pixels whose centres lie within any of these rings of [x, y] an odd number of times. */
export function filled(rings, {width, height}) {
  const crossings = [];
  for (const ring of rings) {
    ring.forEach(([x0, y0], i) => {
      const [x1, y1] = ring[(i + 1) % ring.length];
      const last = Math.min(Math.ceil(Math.max(y0, y1) - 0.5), height);
      for (let y = Math.max(Math.ceil(Math.min(y0, y1) - 0.5), 0); y < last; ++y) {
        // An edge gives the same crossing in both directions.
        const x = (x0 * (y1 - y - 0.5) + x1 * (y + 0.5 - y0)) / (y1 - y0);
        crossings.push(y * width + Math.min(Math.max(Math.ceil(x - 0.5), 0), width));
      }
    });
  }
  const ends = Int32Array.from(crossings).sort();
  const mask = new MaskBuilder(width);
  for (let i = 0; i < ends.length; i += 2) mask.add(ends[i], ends[i + 1]);
  return mask.finish();
}

/** Returns what a round brush covers on its way between two points of [x, y]. */
export function brushed([x0, y0], [x1, y1], radius, size) {
  const heading = Math.atan2(y1 - y0, x1 - x0);
  const ring = [];
  for (let step = 0; step < 34; ++step) {
    const [x, y] = step < 17 ? [x1, y1] : [x0, y0];
    const angle = heading + ((step < 17 ? step : step - 1) / 16 - 0.5) * Math.PI;
    ring.push([x + radius * Math.cos(angle), y + radius * Math.sin(angle)]);
  }
  return filled([ring], size);
}
