import {MaskBuilder} from "./masks.js";

/** A `Tree` is the library's hierarchy, with its `LeafGraph`. */
export class Tree {
  constructor(data) {
    Object.assign(this, {width: data.width, height: data.height, weights: data.weights});
    this.parents = Int32Array.from(data.parents);
    this.heights = Float64Array.from(data.heights);
    this.leafCount = (this.parents.length + 1) >> 1;
    this.mostRegions = 1 + data.heights.filter((level) => level > 0).length;
    // A run is a leaf and a length, and the leaf -1 is masked.
    const count = data.runs.length / 2;
    this.runLeaves = Int32Array.from({length: count}, (_, run) => data.runs[2 * run]);
    this.runStarts = new Int32Array(count + 1);
    this.firstRuns = new Int32Array(this.height + 1);
    this.areas = new Float64Array(this.parents.length);
    for (let run = 0; run < count; ++run) {
      const end = this.runStarts[run + 1] = this.runStarts[run] + data.runs[2 * run + 1];
      if (end % this.width === 0) this.firstRuns[end / this.width] = run + 1;
      if (this.runLeaves[run] >= 0) this.areas[this.runLeaves[run]] += data.runs[2 * run + 1];
    }
    for (let node = 0; node + 1 < this.areas.length; ++node) this.areas[this.parents[node]] += this.areas[node];
    this.borderLengths = Float64Array.from(data.borderLengths);
    for (const name of ["firstLinks", "linkLeaves", "linkLengths"]) {
      this[name] = Int32Array.from(data[name]);
    }
    this.linkHeights = Float64Array.from(data.linkNodes, (node) => this.heights[node]);
    this.masked = this.maskWhere((leaf) => leaf < 0);
  }

  runAt(y, x) {
    let low = this.firstRuns[y];
    for (let high = this.firstRuns[y + 1] - 1; low < high;) {
      const middle = (low + high + 1) >> 1;
      if (this.runStarts[middle] <= y * this.width + x) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  leafAt(y, x) {
    return this.runLeaves[this.runAt(y, x)];
  }

  /** Calls `visit(leaf, y, left, right)` for each run's part in a box. */
  forEachRun([top, left, bottom, right], visit) {
    for (let y = top; y < bottom && left < right; ++y) {
      const row = y * this.width;
      for (let run = this.runAt(y, left); this.runStarts[run] < row + right; ++run) {
        visit(this.runLeaves[run], y, Math.max(this.runStarts[run] - row, left),
          Math.min(this.runStarts[run + 1] - row, right));
      }
    }
  }

  maskWhere(isChosen, box = [0, 0, this.height, this.width]) {
    const mask = new MaskBuilder(this.width);
    this.forEachRun(box, (leaf, y, left, right) => {
      if (isChosen(leaf)) mask.add(y * this.width + left, y * this.width + right);
    });
    return mask.finish();
  }

  /** Returns each node's region, with the last `count` - 1 merges undone. */
  cut(count) {
    const regions = new Int32Array(this.parents.length);
    for (let node = regions.length - 1; node >= 0; --node) {
      const parent = this.parents[node];
      regions[node] = parent === node || parent > regions.length - count ? node : regions[parent];
    }
    return regions;
  }
}
