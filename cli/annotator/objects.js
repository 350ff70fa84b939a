// An object never changes, so that each step of the history shares most of the one before it.
// Its mask is what its prompt selects, or what was loaded, with the corrections on top.
import {areaOf, isSame, noMask, union, without} from "./masks.js";
import {select} from "./selection.js";

const noPrompt = {box: null, inside: [], outside: []};

export function newObject(name, number) {
  return {name, number, prompt: noPrompt, selected: noMask, added: noMask, removed: noMask,
    mask: noMask, area: 0};
}

function changed(tree, object, changes) {
  const made = {...object, ...changes}, {width} = tree;
  made.mask = without(union(made.selected, made.added, width), made.removed, width);
  made.area = areaOf(made.mask);
  return made;
}

export function withPrompt(tree, object, prompt) {
  return changed(tree, object, {prompt, selected: select(tree, prompt)});
}

export function withClick(tree, object, click, adds) {
  const [inside, outside] = [object.prompt.inside, object.prompt.outside].map((clicks) =>
    clicks.filter(([y, x]) => y !== click[0] || x !== click[1]));
  (adds ? inside : outside).push(click);
  return withPrompt(tree, object, {box: object.prompt.box, inside, outside});
}

export function withCorrection(tree, object, part, adds) {
  const [gaining, losing] = adds ? ["added", "removed"] : ["removed", "added"], {width} = tree;
  return changed(tree, object, {
    [gaining]: union(object[gaining], without(part, tree.masked, width), width),
    [losing]: without(object[losing], part, width),
  });
}

function isPromptFor(tree, prompt) {
  const fits = (list, length, limits) => Array.isArray(list) && list.length === length &&
    list.every((value, i) => Number.isInteger(value) && value >= 0 && value <= limits[i % 2]);
  const {box, inside, outside} = Object(prompt);
  const areClicks = (clicks) => Array.isArray(clicks) &&
    clicks.every((click) => fits(click, 2, [tree.height - 1, tree.width - 1]));
  const isBox = fits(box, 4, [tree.height, tree.width]) && box[0] < box[2] && box[1] < box[3];
  return (box === null || isBox) && areClicks(inside) && areClicks(outside);
}

/**
 * Makes an object with exactly this mask. What its prompt does not explain counts as corrections,
 * since the page may have another model's hierarchy by now.
 */
export function loadedObject(tree, {name, mask, prompt}, number) {
  const object = withPrompt(tree, newObject(name, number), isPromptFor(tree, prompt) ? prompt : noPrompt);
  if (isSame(object.mask, mask)) return object;
  return changed(tree, object, {
    added: without(mask, object.selected, tree.width),
    removed: without(object.selected, mask, tree.width),
  });
}

/** The smaller objects come last and so lie on top, where none of them vanishes. */
export const fromBelow = (objects) => objects.slice().sort((a, b) => b.area - a.area);

/** Returns red, green and blue. The golden angle keeps successive numbers apart. */
export function colourOf(number) {
  const hue = (200 + 137.508 * (number - 1)) / 30;
  return [0, 8, 4].map((shift) => {
    const place = (shift + hue) % 12;
    return Math.round(150 - 100 * Math.max(Math.min(place - 3, 9 - place, 1), -1));
  });
}

/** A `History` holds each state of the work: its objects, and which of them is active. */
export class History {
  constructor(state) {
    this.states = [state];
    this.place = 0;
    this.markSaved();
  }

  get state() {
    return this.states[this.place];
  }

  /** An amendment, such as a brush's next move, is undone together with the step before it. */
  commit(changes, amends = false) {
    const state = {...this.state, ...changes};
    if (!amends) this.states.length = ++this.place;
    this.states[this.place] = state;
  }

  canGo(steps) {
    return this.place + steps in this.states;
  }

  go(steps) {
    if (this.canGo(steps)) this.place += steps;
  }

  markSaved(state = this.state) {
    this.saved = state;
  }

  get isSaved() {
    const [now, then] = [this.state, this.saved].map((one) => one.objects.filter(({area}) => area > 0));
    return now.length === then.length && now.every((object, i) => object === then[i]) &&
      (now.length === 0 || this.state.isComplete === this.saved.isComplete);
  }
}
