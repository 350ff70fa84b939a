// Rings are lists of [x, y] at the pixels' corners.
import {filled, forEachSpan, holds} from "./masks.js";

/** Returns the outlines, which run clockwise on the screen around the mask and against it in holes. */
function ringsOf(mask, width) {
  // Each end of a span is an upright edge. In each row of corners, their ends pair up from the left.
  const ends = new Map(), edges = [];
  const addEdge = (x, from, to) => {
    const edge = {x, from, to};
    edges.push(edge);
    for (const y of [from, to]) {
      if (!ends.has(y)) ends.set(y, []);
      ends.get(y).push(edge);
    }
  };
  forEachSpan(mask, width, (y, left, right) => {
    addEdge(left, y + 1, y);
    addEdge(right, y, y + 1);
  });
  for (const [y, row] of ends) {
    // Where two corners meet, the pixels that touch there stay apart.
    row.sort((a, b) => a.x - b.x || (b.to - b.from) - (a.to - a.from));
    for (let i = 0; i < row.length; i += 2) {
      const [arriving, leaving] = row[i].to === y ? [row[i], row[i + 1]] : [row[i + 1], row[i]];
      arriving.next = leaving;
    }
  }
  const rings = [];
  for (let edge of edges) {
    const ring = [];
    for (; !edge.isTaken; edge = edge.next) {
      edge.isTaken = true;
      if (edge.next.x !== edge.x) ring.push([edge.x, edge.to], [edge.next.x, edge.to]);
    }
    if (ring.length > 0) rings.push(ring);
  }
  return rings;
}

function signedArea(ring) {
  return ring.reduce((sum, [x, y], i) => {
    const [nextX, nextY] = ring[(i + 1) % ring.length];
    return sum + (x * nextY - nextX * y) / 2;
  }, 0);
}

/** This is Douglas and Peucker's method, which leaves few enough corners to drag by hand. */
function simplified(ring, tolerance) {
  const isKept = ring.map((_, i) => i === 0);
  for (const parts = [[0, ring.length]]; parts.length > 0;) {
    const [first, last] = parts.pop(), [x0, y0] = ring[first], [x1, y1] = ring[last % ring.length];
    let worst = 0, most = tolerance;
    for (let i = first + 1; i < last; ++i) {
      const x = ring[i][0] - x0, y = ring[i][1] - y0, dx = x1 - x0, dy = y1 - y0;
      const along = Math.min(Math.max((x * dx + y * dy) / (dx * dx + dy * dy || 1), 0), 1);
      const distance = Math.hypot(x - along * dx, y - along * dy);
      if (distance > most) [worst, most] = [i, distance];
    }
    if (worst === 0) continue;
    isKept[worst] = true;
    parts.push([first, worst], [worst, last]);
  }
  const kept = ring.filter((_, i) => isKept[i]);
  return kept.length > 3 ? kept : ring;
}

/** Returns one ring for each piece of a mask. A slit of no width leads to each of its holes. */
export function polygonsOf(mask, size) {
  const rings = ringsOf(mask, size.width), tolerance = 0.9;
  const pieces = rings.filter((ring) => signedArea(ring) > 0)
    .sort((a, b) => signedArea(a) - signedArea(b))
    .map((ring) => ({inside: filled([ring], size), points: simplified(ring, tolerance)}));
  for (const ring of rings.filter((one) => signedArea(one) < 0)) {
    const pixel = filled([ring], size)[0], hole = simplified(ring, tolerance);
    // An island within the hole is smaller than the piece around it, and must not take it.
    const piece = pieces.find(({inside}) => holds(inside, pixel) && holds(inside, pixel - size.width));
    const distance = ([x, y]) => Math.hypot(x - hole[0][0], y - hole[0][1]);
    const {points} = piece;
    const at = points.reduce((best, point, i) => (distance(point) < distance(points[best]) ? i : best), 0);
    piece.points = [...points.slice(0, at + 1), ...hole, hole[0], ...points.slice(at)];
  }
  return pieces.reverse().map(({points}) => points);
}
