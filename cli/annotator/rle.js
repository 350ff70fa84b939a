// COCO's run-length encoding counts zeros and ones in turn, column by column.
import {MaskBuilder, forEachSpan, without} from "./masks.js";

export function countsOf(mask, {width, height}) {
  // A column's value changes where a pixel differs from the one above it.
  const lower = mask.map((end) => end + width), changes = [];
  for (const part of [without(mask, lower, width), without(lower, mask, width)]) {
    forEachSpan(part, width, (y, left, right) => {
      for (let x = left; x < right; ++x) changes.push(x * height + y);
    });
  }
  // A column that ends with a one goes on into the next, if that starts with one.
  const sorted = Int32Array.from(changes).sort();
  const places = [...sorted.filter((place, i) => place !== sorted[i - 1] && place !== sorted[i + 1])];
  if (places[places.length - 1] !== width * height) places.push(width * height);
  return places.map((place, i) => place - (places[i - 1] || 0));
}

export function maskOfCounts(counts, {width, height}) {
  if (counts.some((count) => !(count >= 0)) || counts.reduce((a, b) => a + b, 0) !== width * height) {
    throw new Error("a mask's run lengths do not add up to the image's size");
  }
  const changes = [];
  for (let i = 0, start = 0; i < counts.length; start += counts[i++]) {
    for (let at = start; i % 2 === 1 && at < start + counts[i]; ++at) {
      changes.push(at % height * width + Math.floor(at / height));
    }
  }
  const mask = new MaskBuilder(width);
  for (const pixel of Int32Array.from(changes).sort()) mask.add(pixel, pixel + 1);
  return mask.finish();
}

/** From the fourth on, a count is stored as its change since the last of its kind, five bits a letter. */
export function packedCounts(counts) {
  let text = "";
  counts.forEach((count, i) => {
    for (let rest = i > 2 ? count - counts[i - 2] : count, goesOn = true; goesOn;) {
      const bits = rest & 31;
      rest >>= 5;
      goesOn = rest !== (bits < 16 ? 0 : -1);
      text += String.fromCharCode(48 + bits + (goesOn ? 32 : 0));
    }
  });
  return text;
}

export function unpackedCounts(text) {
  const counts = [];
  for (let at = 0, value = 0, unit = 1; at < text.length; ++at) {
    const letter = text.charCodeAt(at) - 48, isLast = letter < 32;
    value += unit * (letter % 32 - (isLast && letter >= 16 ? 32 : 0));
    unit *= 32;
    if (!isLast) continue;
    counts.push(value + (counts.length > 2 ? counts[counts.length - 2] : 0));
    [value, unit] = [0, 1];
  }
  return counts;
}
