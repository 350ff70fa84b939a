// The browser scales the photograph. All else is drawn for the screen's pixels, so a frame takes the
// same time for any image.
import {rankOf} from "./masks.js";
import {colourOf, fromBelow} from "./objects.js";

const packed = ([red, green, blue], alpha) => (red | green << 8 | blue << 16 | alpha << 24) >>> 0;
const maxScreenPixels = 2.5e6;

export class View {
  constructor(tree, photo, canvas, marks) {
    Object.assign(this, {tree, photo, canvas, marks, scale: 1, left: 0, top: 0, isFitted: true});
  }

  resize() {
    const {clientWidth, clientHeight} = this.canvas;
    this.density = Math.min(devicePixelRatio, Math.sqrt(maxScreenPixels / (clientWidth * clientHeight)));
    const [width, height] = [clientWidth, clientHeight].map((side) => Math.max(Math.round(side * this.density), 1));
    Object.assign(this.canvas, {width, height});
    this.picture = new ImageData(width, height);
    [this.regionAt, this.objectAt] = [0, 1].map(() => new Int32Array(width * height));
    if (this.isFitted) this.fit();
  }

  get fittingScale() {
    const {canvas, tree} = this, padding = 32;
    return Math.max(Math.min((canvas.clientWidth - padding) / tree.width,
      (canvas.clientHeight - padding) / tree.height), 1e-3);
  }

  fit() {
    this.scale = this.fittingScale;
    this.left = (this.canvas.clientWidth - this.scale * this.tree.width) / 2;
    this.top = (this.canvas.clientHeight - this.scale * this.tree.height) / 2;
    this.isFitted = true;
  }

  /** A part of the image always stays in sight. */
  pan(across, down) {
    const {canvas, tree, scale} = this, kept = 40;
    this.left = Math.min(Math.max(this.left + across, kept - scale * tree.width), canvas.clientWidth - kept);
    this.top = Math.min(Math.max(this.top + down, kept - scale * tree.height), canvas.clientHeight - kept);
    this.isFitted = false;
  }

  zoom(factor, [x, y] = [this.canvas.clientWidth / 2, this.canvas.clientHeight / 2]) {
    const before = this.scale, fitting = this.fittingScale;
    this.scale = Math.min(Math.max(before * factor, fitting / 2), Math.max(64, fitting));
    this.pan((x - this.left) * (1 - this.scale / before), (y - this.top) * (1 - this.scale / before));
  }

  /** Turns the stage's [x, y] into the image's. */
  toImage([x, y]) {
    return [(x - this.left) / this.scale, (y - this.top) / this.scale];
  }

  /** Returns red, green, blue and the number of pixels, for every node. */
  colourSums() {
    if (this.sums) return this.sums;
    const {width, height, parents} = this.tree, sums = this.sums = new Float64Array(4 * parents.length);
    const canvas = Object.assign(document.createElement("canvas"), {width, height});
    const pen = canvas.getContext("2d", {willReadFrequently: true});
    pen.drawImage(this.photo, 0, 0);
    const {data} = pen.getImageData(0, 0, width, height);
    this.tree.forEachRun([0, 0, height, width], (leaf, y, left, right) => {
      for (let at = 4 * (y * width + left); leaf >= 0 && at < 4 * (y * width + right); ++at) {
        sums[4 * leaf + at % 4] += at % 4 < 3 ? data[at] : 1;
      }
    });
    for (let at = 0; at < sums.length - 4; ++at) sums[4 * parents[at >> 2] + at % 4] += sums[at];
    return sums;
  }

  /** Fills `regionAt` with regions, -1 where masked and -2 beyond, and `objectAt` with places from 1. */
  sample(regions, objects) {
    const {tree, canvas: {width, height}, density} = this;
    const scale = this.scale * density, left = this.left * density, top = this.top * density;
    const column = (x) => Math.min(Math.max(Math.ceil(left + x * scale - 0.5), 0), width);
    const first = Math.max(Math.floor(-left / scale), 0);
    const last = Math.min(Math.ceil((width - left) / scale), tree.width);
    const rowAt = (row) => Math.floor((row + 0.5 - top) / scale);
    this.regionAt.fill(-2);
    this.objectAt.fill(0);
    for (let row = 0; row < height; ++row) {
      const y = rowAt(row), at = row * width;
      if (y < 0 || y >= tree.height) continue;
      tree.forEachRun([y, first, y + 1, last], (leaf, _, from, to) => {
        this.regionAt.fill(leaf < 0 ? -1 : regions[leaf], at + column(from), at + column(to));
      });
      const start = y * tree.width, end = start + tree.width;
      objects.forEach(({mask}, place) => {
        if (mask[0] >= end || !(mask[mask.length - 1] > start)) return;
        for (let i = rankOf(mask, start) & ~1; mask[i] < end; i += 2) {
          this.objectAt.fill(place + 1, at + column(mask[i] - start), at + column(mask[i + 1] - start));
        }
      });
    }
  }

  draw({regions, hovered, showsOutlines, showsMeans, objects: all, active}) {
    const {photo, canvas: {width, height}, regionAt, objectAt} = this, objects = fromBelow(all);
    photo.style.transform = `translate(${this.left}px, ${this.top}px) scale(${this.scale})`;
    photo.style.imageRendering = this.scale > 3 ? "pixelated" : "auto";
    this.sample(regions, objects);
    const fills = Uint32Array.of(0, ...objects.map((one) => packed(colourOf(one.number), one === active ? 110 : 70)));
    const edgeOf = (one) => packed(one === active ? [255, 255, 255] : colourOf(one.number), 255);
    const edges = Uint32Array.of(0, ...objects.map(edgeOf));
    const grounds = new Uint32Array(regions.length), sums = showsMeans ? this.colourSums() : [];
    for (let at = 0; at < sums.length; at += 4) {
      grounds[at / 4] = packed([0, 1, 2].map((channel) => sums[at + channel] / sums[at + 3]), 255);
    }
    if (hovered >= 0) grounds[hovered] = packed([255, 255, 255], 70);
    const outline = showsMeans ? packed([0, 0, 0], 255) : packed([255, 236, 120], 170);
    const hidden = packed([40, 42, 48], 255), pixels = new Uint32Array(this.picture.data.buffer);
    const thickness = this.density > 1.2 ? 3 : 2, down = thickness * width, end = width * height;
    for (let at = 0; at < end; ++at) {
      const region = regionAt[at], object = objectAt[at];
      let colour = region >= 0 ? grounds[region] : region === -1 ? hidden : 0;
      if (object > 0) colour = fills[object];
      if (showsOutlines && region >= 0 && at >= width) {
        const left = regionAt[at - 1], above = regionAt[at - width];
        if ((left !== region && left >= 0) || (above !== region && above >= 0)) colour = outline;
      }
      if (object > 0 && at >= down && at + down < end &&
        (objectAt[at - thickness] !== object || objectAt[at + thickness] !== object ||
        objectAt[at - down] !== object || objectAt[at + down] !== object)) colour = edges[object];
      pixels[at] = colour;
    }
    this.canvas.getContext("2d").putImageData(this.picture, 0, 0);
  }

  /** Draws a prompt, and a brush as its x, y and radius in the image. */
  drawMarks({box, inside, outside}, brush) {
    const {scale} = this, x = (column) => this.left + scale * column, y = (row) => this.top + scale * row;
    const shape = (name, attributes) => {
      const element = document.createElementNS(this.marks.namespaceURI, name);
      for (const entry of Object.entries(attributes)) element.setAttribute(...entry);
      return element;
    };
    const dots = (clicks, kind, sign) => clicks.flatMap(([row, column]) => {
      const transform = `translate(${x(column + 0.5)} ${y(row + 0.5)})`;
      return [shape("circle", {r: 7, class: kind, transform}), shape("path", {d: sign, transform})];
    });
    const frame = ([top, left, bottom, right]) =>
      shape("rect", {x: x(left), y: y(top), width: scale * (right - left), height: scale * (bottom - top)});
    this.marks.replaceChildren(
      ...box ? [frame(box)] : [],
      ...dots(inside, "inside", "M-3.5 0h7M0-3.5v7"), ...dots(outside, "outside", "M-3.5 0h7"),
      ...brush ? [shape("circle", {cx: x(brush[0]), cy: y(brush[1]), r: scale * brush[2]})] : []);
  }
}
