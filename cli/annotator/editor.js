import {boundsOf, brushed, holds, intersection} from "./masks.js";
import {History, loadedObject, newObject, withClick, withCorrection, withPrompt} from "./objects.js";
import {correctionRadius, select} from "./selection.js";

/** An `Editor` has each thing that a user can do to the objects. Pixels are [y, x]. */
export class Editor {
  constructor(tree, prompt) {
    this.tree = tree;
    const first = prompt ? withPrompt(tree, newObject("", 1), prompt) : newObject("", 1);
    this.history = new History({objects: [first], place: 0, isComplete: false});
    this.regions = tree.cut(1);
  }

  get objects() {
    return this.history.state.objects;
  }

  get active() {
    return this.objects[this.history.state.place];
  }

  replace(object, amends, place = this.history.state.place) {
    this.history.commit({objects: Object.assign([...this.objects], {[place]: object}), place}, amends);
  }

  /** The next object is most often of the same class. */
  get next() {
    return newObject(this.active.name, 1 + this.objects.reduce((most, one) => Math.max(most, one.number), 0));
  }

  add() {
    const empty = this.objects.findIndex(({area}) => area === 0);
    if (empty >= 0) this.activate(empty);
    else this.replace(this.next, false, this.objects.length);
  }

  activate(place) {
    this.history.commit({place}, true);
  }

  rename(place, name, amends) {
    this.replace({...this.objects[place], name}, amends, place);
  }

  remove(place) {
    const objects = this.objects.filter((_, i) => i !== place), before = this.history.state.place;
    if (objects.length === 0) objects.push(this.next);
    this.history.commit({objects, place: Math.max(before - (place <= before ? 1 : 0), 0)});
  }

  /** A box around the active object takes the place of its own. One elsewhere starts another. */
  drawBox(box) {
    const {active, tree} = this, own = boundsOf(active.mask, tree.width);
    const size = ([top, left, bottom, right]) => Math.max(bottom - top, 0) * Math.max(right - left, 0);
    const shared = size(box.map((side, i) => (i < 2 ? Math.max : Math.min)(side, own[i])));
    if (active.area > 0 && shared < 0.4 * (size(box) + size(own) - shared)) {
      this.replace(withPrompt(tree, this.next, {box, inside: [], outside: []}), false, this.objects.length);
      return;
    }
    const inside = active.prompt.inside.filter(([y, x]) => y >= box[0] && x >= box[1] && y < box[2] && x < box[3]);
    this.replace(withPrompt(tree, active, {...active.prompt, box, inside}));
  }

  removeBoxed(box) {
    this.replace(withCorrection(this.tree, this.active, select(this.tree, {box, inside: [], outside: []}), false));
  }

  click(pixel, adds) {
    const {active, tree} = this, at = pixel[0] * tree.width + pixel[1];
    if (tree.leafAt(...pixel) < 0) return;
    // A prompt cannot overrule a correction, and a loaded mask may have no prompt at all.
    const isLoaded = active.area > 0 && active.selected.length === 0;
    if (isLoaded || holds(adds ? active.removed : active.added, at)) this.correctNear(pixel, adds);
    else this.replace(withClick(tree, active, pixel, adds));
  }

  /** Takes the largest region there that is small beside the object, or else a disc of the finest. */
  correctNear([y, x], adds) {
    const {tree, regions} = this, {parents, areas} = tree, radius = correctionRadius(this.active.area);
    const isSmall = (node) => areas[node] <= Math.PI * radius * radius;
    let node = tree.leafAt(y, x);
    const mayGrowTo = (parent) => parent !== node && isSmall(parent) && regions[parent] === regions[node];
    while (mayGrowTo(parents[node])) node = parents[node];
    const isBelow = new Uint8Array(parents.length);
    for (let other = node; other >= 0; --other) isBelow[other] = other === node || isBelow[parents[other]];
    const region = tree.maskWhere((leaf) => isBelow[leaf]), middle = [x + 0.5, y + 0.5];
    const part = isSmall(node) ? region : intersection(region, brushed(middle, middle, radius, tree), tree.width);
    this.replace(withCorrection(tree, this.active, part, adds));
  }

  regionAt(pixel) {
    const leaf = this.tree.leafAt(...pixel);
    return leaf < 0 ? -1 : this.regions[leaf];
  }

  clickRegion(pixel, adds) {
    const region = this.regionAt(pixel), part = this.tree.maskWhere((leaf) => this.regions[leaf] === region);
    if (region >= 0) this.replace(withCorrection(this.tree, this.active, part, adds));
  }

  brush(from, to, radius, adds, amends) {
    this.replace(withCorrection(this.tree, this.active, brushed(from, to, radius, this.tree), adds), amends);
  }

  load({objects: loaded, isComplete}) {
    const objects = loaded.map((one, i) =>
      loadedObject(this.tree, {...one, name: one.name === undefined ? "" : String(one.name)}, i + 1));
    if (objects.length === 0) objects.push(newObject("", 1));
    this.history.commit({objects, place: objects.length - 1, isComplete: Boolean(isComplete)});
    this.history.markSaved();
  }
}
