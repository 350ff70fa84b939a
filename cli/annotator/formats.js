// These functions export the work and load it again. An `image` has its `name`, `width` and `height`,
// and a `stem` that also tells the pages of a stack apart.
// What a format has no place for lies under the key "damascene", which other programs pass over.
import {areaOf, boundsOf, brushed, filled, forEachSpan, masksOf, noMask, union} from "./masks.js";
import {colourOf, fromBelow} from "./objects.js";
import {decodePng, encodePng, isPng} from "./png.js";
import {polygonsOf} from "./polygons.js";
import {countsOf, maskOfCounts, packedCounts, unpackedCounts} from "./rle.js";

const classOf = (object) => object.name || "object";
const jsonBlob = (json) => new Blob([JSON.stringify(json)], {type: "application/json"});
const packedMask = (mask, image) => packedCounts(countsOf(mask, image));
const unpackedMask = (counts, image) => maskOfCounts(unpackedCounts(counts), image);
const unlabelledGray = 128;

function paint(values, mask, value) {
  for (let i = 0; i < mask.length; i += 2) values.fill(value, mask[i], mask[i + 1]);
}

function paintObjects(values, objects) {
  for (const {mask, label} of fromBelow(objects.map((one, i) => ({...one, label: i + 1})))) paint(values, mask, label);
}

/**
 * No boundary counts beside unlabelled pixels. So each object gets a margin of background, in which
 * training finds its outline. The rest is unlabelled, unless the work is complete.
 */
export function labelPng(image, {objects, isComplete}, masked) {
  const {width, height} = image, unlabelled = objects.length < 255 ? 255 : 65535;
  const values = new Uint16Array(width * height).fill(isComplete ? 0 : unlabelled);
  const margin = Math.max(8, Math.round(Math.max(width, height) / 80));
  for (const {mask} of isComplete ? [] : objects) {
    forEachSpan(mask, width, (y, left, right) => {
      for (let row = Math.max(y - margin, 0); row <= Math.min(y + margin, height - 1); ++row) {
        const reach = Math.round(Math.sqrt(margin ** 2 - (row - y) ** 2));
        values.fill(0, row * width + Math.max(left - reach, 0), row * width + Math.min(right + reach, width));
      }
    });
  }
  paint(values, masked, unlabelled);
  paintObjects(values, objects);
  const palette = unlabelled > 255 ? null : Array.from({length: 256}, (_, label) =>
    (objects[label - 1] ? colourOf(objects[label - 1].number) : Array(3).fill(label > 0 ? unlabelledGray : 0)));
  // The pixels cannot show where objects overlap, so the notes hold each one whole.
  const notes = {isComplete, stem: image.stem,
    objects: objects.map(({name, prompt, mask}) => ({name, prompt, counts: packedMask(mask, image)}))};
  return encodePng({width, height, values, palette,
    texts: {Unlabelled: unlabelled, damascene: JSON.stringify(notes)}});
}

export function cutoutPng({width, height}, {objects}, photo) {
  const canvas = Object.assign(document.createElement("canvas"), {width, height});
  const pen = canvas.getContext("2d", {willReadFrequently: true});
  for (const {mask} of objects) {
    forEachSpan(mask, width, (y, left, right) => pen.fillRect(left, y, right - left, 1));
  }
  pen.globalCompositeOperation = "source-in";
  pen.drawImage(photo, 0, 0);
  return new Promise((resolve, reject) => canvas.toBlob((blob) =>
    (blob ? resolve(blob) : reject(new Error("the image is too large for this browser")))));
}

export function cocoJson(image, {objects, isComplete}) {
  const {width, height} = image, classes = [...new Set(objects.map(classOf))].sort();
  return jsonBlob({
    info: {description: "Annotated with Damascene"},
    licenses: [],
    images: [{id: 1, file_name: image.name, width, height, damascene: {isComplete, stem: image.stem}}],
    categories: classes.map((name, i) => ({id: i + 1, name, supercategory: ""})),
    annotations: objects.map((object, i) => {
      const [top, left, bottom, right] = boundsOf(object.mask, width);
      return {
        id: i + 1,
        image_id: 1,
        category_id: classes.indexOf(classOf(object)) + 1,
        segmentation: {size: [height, width], counts: packedMask(object.mask, image)},
        area: object.area,
        bbox: [left, top, right - left, bottom - top],
        iscrowd: 0,
        damascene: {prompt: object.prompt},
      };
    }),
  });
}

export function labelmeJson(image, {objects, isComplete}) {
  return jsonBlob({
    version: "5.0.0",
    flags: {},
    shapes: objects.flatMap((object, i) => polygonsOf(object.mask, image).map((points) =>
      ({label: classOf(object), points, group_id: i + 1, shape_type: "polygon", flags: {}}))),
    imagePath: image.name,
    imageData: null,
    imageHeight: image.height,
    imageWidth: image.width,
    damascene: {
      isComplete,
      stem: image.stem,
      objects: objects.map(({prompt, mask}) => ({prompt, counts: packedMask(mask, image)})),
    },
  });
}

function requireSize(image, width, height) {
  if (width === image.width && height === image.height) return;
  throw new Error(`it is for ${width}×${height} pixels, but this image has ${image.width}×${image.height}`);
}

const joined = (masks, width) => masks.reduce((all, mask) => union(all, mask, width), noMask);

function requirePoints(points) {
  if (points.every((point) => point.length === 2 && point.every(Number.isFinite))) return points;
  throw new Error("a shape's points are not pairs of numbers");
}

async function readLabelPng(image, bytes) {
  const {values, texts, colours} = await decodePng(bytes, (width, height) => requireSize(image, width, height));
  // Most programs drop the texts when they save the file, but keep its palette.
  const hasOurPalette = colours.length === 768 && colours.subarray(765).every((level) => level === unlabelledGray);
  const unlabelled = Number(texts.get("Unlabelled") || (hasOurPalette ? 255 : 0));
  const masks = masksOf(values, image.width), notes = JSON.parse(texts.get("damascene") || "{}");
  const {isComplete = unlabelled === 0 || !masks.has(unlabelled), stem, objects = []} = notes;
  masks.delete(0);
  masks.delete(unlabelled);
  // The whole masks hold only as long as nobody has changed the pixels.
  const whole = objects.map((one) => ({...one, mask: unpackedMask(one.counts, image)}));
  const repainted = values.map((value) => (value === unlabelled ? value : 0));
  paintObjects(repainted, whole.map(({mask}) => ({mask, area: areaOf(mask)})));
  if (repainted.every((value, i) => value === values[i])) return {isComplete, stem, objects: whole};
  const labels = [...masks.keys()].sort((a, b) => a - b);
  return {isComplete, stem, objects: labels.map((label) => ({...objects[label - 1], mask: masks.get(label)}))};
}

const baseName = (path) => String(path).split(/[\\/]/).pop();

function readCoco(image, {images, categories = [], annotations}) {
  const entry = images.length === 1 ? images[0] : images.find((one) => baseName(one.file_name) === image.name);
  if (!entry) throw new Error(`none of its ${images.length} images is called ${image.name}`);
  requireSize(image, entry.width, entry.height);
  const names = new Map(categories.map(({id, name}) => [id, name]));
  const maskOf = ({segmentation}) => {
    if (!segmentation || segmentation.length === 0) throw new Error("an annotation has no segmentation");
    const {counts} = segmentation;
    if (counts) return maskOfCounts(Array.isArray(counts) ? counts : unpackedCounts(counts), image);
    const ringOf = (flat) => requirePoints(flat.flatMap((x, i) => (i % 2 ? [] : [[x, flat[i + 1]]])));
    return joined(segmentation.map((flat) => filled([ringOf(flat)], image)), image.width);
  };
  return {
    ...entry.damascene,
    imageName: baseName(entry.file_name),
    objects: annotations.filter((one) => one.image_id === entry.id).map((one) =>
      ({...one.damascene, name: names.get(one.category_id), mask: maskOf(one)})),
  };
}

function maskOfShape(image, {points, shape_type: kind = "polygon"}) {
  if (kind === "polygon") return filled([requirePoints(points)], image);
  if (kind !== "rectangle" && kind !== "circle") {
    throw new Error(`it has a shape of the type ${kind}; only polygons, rectangles and circles can be loaded`);
  }
  const [[x0, y0], [x1, y1]] = requirePoints(points);
  if (kind === "circle") return brushed([x0, y0], [x0, y0], Math.hypot(x1 - x0, y1 - y0), image);
  return filled([points.length > 2 ? points : [[x0, y0], [x1, y0], [x1, y1], [x0, y1]]], image);
}

function readLabelme(image, json) {
  requireSize(image, json.imageWidth, json.imageHeight);
  const {isComplete, stem, objects: notes = []} = json.damascene || {}, groups = new Map();
  for (const shape of json.shapes) {
    const key = Number.isInteger(shape.group_id) ? `${shape.group_id} ${shape.label}` : shape;
    groups.set(key, [...groups.get(key) || [], shape]);
  }
  const objects = [...groups.values()].map((shapes) => {
    const {prompt, counts} = notes[shapes[0].group_id - 1] || {}, name = shapes[0].label;
    const exact = counts && unpackedMask(counts, image);
    // The exact mask holds only as long as nobody has moved its polygons.
    const points = JSON.stringify(shapes.map((shape) => shape.points));
    if (exact && JSON.stringify(polygonsOf(exact, image)) === points) return {name, prompt, mask: exact};
    return {name, mask: joined(shapes.map((shape) => maskOfShape(image, shape)), image.width)};
  });
  return {isComplete, stem, imageName: baseName(json.imagePath), objects};
}

/** Returns the `objects` of any export, each with its `mask`, and what else the file says. */
export async function readExport(image, file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  if (isPng(bytes)) return readLabelPng(image, bytes);
  const json = Object(JSON.parse(new TextDecoder().decode(bytes)));
  if (Array.isArray(json.annotations) && Array.isArray(json.images)) return readCoco(image, json);
  if (Array.isArray(json.shapes)) return readLabelme(image, json);
  throw new Error("it is no label PNG, COCO JSON or labelme JSON");
}
