// This file connects the page's controls to the editor. Users' text is only ever set as text.
import {Editor} from "./editor.js";
import {cocoJson, cutoutPng, labelPng, labelmeJson, readExport} from "./formats.js";
import {colourOf} from "./objects.js";
import {Pointer} from "./pointer.js";
import {Tree} from "./tree.js";
import {View} from "./view.js";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const image = {name: data.name, stem: data.stem, width: data.width, height: data.height};
const tree = new Tree(data), editor = new Editor(tree, data.prompt), {history: steps} = editor;
const view = new View(tree, byId("photo"), byId("overlay"), byId("marks"));
const choices = byId("tools").elements;
let isSpaceDown = false, frame = 0, drawn = [];

const settings = () => ({tool: choices.tool.value, adds: choices.mode.value === "add",
  pans: isSpaceDown, brush: byId("brush").valueAsNumber});
const pointer = new Pointer(byId("stage"), view, editor, settings, update);

const hints = {
  object: "Click an object or drag a box around it. Click what is missing, and right-click what is too much.",
  region: "Click a region to add it, and right-click to remove it. The slider sets the regions' size.",
  brush: "Drag to paint, and drag with the right button to erase.",
  pan: "Drag to move the image. The wheel zooms, and Space pans with any tool.",
};

function say(message, isError = false) {
  Object.assign(byId("message"), {textContent: message, className: isError ? "error" : ""});
}

function showObjects() {
  const list = byId("objects"), {objects, active} = editor;
  while (list.children.length > objects.length) list.lastChild.remove();
  while (list.children.length < objects.length) list.append(byId("row").content.firstElementChild.cloneNode(true));
  objects.forEach((object, place) => {
    const row = list.children[place], [swatch, field, area] = row.children;
    swatch.style.background = `rgb(${colourOf(object.number)})`;
    if (field.value !== object.name) field.value = object.name;
    area.textContent = object.area > 0 ? `${object.area.toLocaleString()} px` : "empty";
    if (object === active && row.ariaCurrent !== "true") row.scrollIntoView({block: "nearest"});
    row.ariaCurrent = object === active;
  });
  const names = new Set(objects.filter((one) => one !== active).map(({name}) => name));
  byId("classes").replaceChildren(...[...names].filter(Boolean).map((name) => new Option(name, name)));
  byId("undo").disabled = !steps.canGo(-1);
  byId("redo").disabled = !steps.canGo(1);
  byId("complete").checked = steps.state.isComplete;
  byId("unsaved").hidden = steps.isSaved;
  for (const button of byId("exports").children) button.disabled = objects.every(({area}) => area === 0);
}

function draw() {
  frame = 0;
  const {tool, pans} = settings(), {at} = pointer, pixel = at && tool === "region" && pointer.pixelAt(at);
  const scene = {regions: editor.regions, hovered: pixel ? editor.regionAt(pixel) : -1,
    showsOutlines: byId("outlines").checked, showsMeans: byId("means").checked,
    objects: editor.objects, active: editor.active};
  // Most moves of the pointer change nothing but the marks.
  const now = [...Object.values(scene), view.scale, view.left, view.top, view.picture];
  if (now.some((value, i) => value !== drawn[i])) view.draw(scene);
  drawn = now;
  const {prompt} = editor.active;
  view.drawMarks({...prompt, box: pointer.box || prompt.box},
    at && tool === "brush" && !pans && [...view.toImage(at), pointer.brushRadius]);
  byId("stage").dataset.tool = pans ? "pan" : tool;
  byId("brush").parentElement.hidden = tool !== "brush";
  byId("hint").textContent = hints[tool];
  byId("fit").textContent = `${Math.round(100 * view.scale)} %`;
}

let shownState = null, shownSaved = null;

function update() {
  if (shownState !== steps.state || shownSaved !== steps.saved) showObjects();
  [shownState, shownSaved] = [steps.state, steps.saved];
  frame = frame || requestAnimationFrame(draw);
}

function showRegions(changed) {
  const slider = byId("slider"), field = byId("count"), {heights, mostRegions} = tree, nodes = heights.length;
  if (changed === slider) field.value = Math.round(mostRegions ** slider.value);
  const count = Math.min(Math.max(Math.round(field.value), 1), mostRegions);
  if (changed !== slider) slider.value = Math.log(count) / Math.log(Math.max(mostRegions, 2));
  const upTo = count > 1 ? heights[nodes - count + 1] : 1;
  byId("threshold").textContent = `Threshold ${(heights[nodes - count] || 0).toFixed(4)} to ${upTo.toFixed(4)}`;
  editor.regions = tree.cut(count);
}

const exporters = {
  labels: ["_mask.png", (work) => labelPng(image, work, tree.masked)],
  cutout: ["-cutout.png", (work) => cutoutPng(image, work, byId("photo"))],
  coco: [".coco.json", (work) => cocoJson(image, work)],
  labelme: [".json", (work) => labelmeJson(image, work)],
};

async function save(kind) {
  const [ending, make] = exporters[kind], {state} = steps, name = image.stem + ending;
  try {
    const blob = await make({...state, objects: state.objects.filter(({area}) => area > 0)});
    const link = Object.assign(document.createElement("a"), {href: URL.createObjectURL(blob), download: name});
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
    // The work cannot be loaded from a cut-out.
    if (kind !== "cutout") steps.markSaved(state);
    say(`Exported ${name}`);
  } catch (error) {
    say(`${name}: ${error.message}`, true);
  }
  update();
}

async function load(file) {
  try {
    const work = await readExport(image, file), {imageName = image.name, stem = image.stem} = work;
    const other = stem !== image.stem ? stem : imageName !== image.name && imageName;
    if (other && !confirm(`${file.name} was made for ${other}. Load it all the same?`)) return;
    if (!steps.isSaved && !confirm(`Your work is not exported. Replace it with ${file.name}?`)) return;
    editor.load(work);
    say(`Loaded ${file.name}`);
  } catch (error) {
    say(`${file.name}: ${error.message}`, true);
  }
  update();
}

const actions = {
  undo: () => steps.go(-1),
  redo: () => steps.go(1),
  fit: () => view.fit(),
  in: () => view.zoom(1.5),
  out: () => view.zoom(1 / 1.5),
  new: () => editor.add(),
  load: () => byId("file").click(),
};

const keys = new Map(Object.entries({
  "0": actions.fit, "+": actions.in, "=": actions.in, "-": actions.out, "n": actions.new, "enter": actions.new,
  "s": () => (choices.tool.value = "object"),
  "r": () => (choices.tool.value = "region"),
  "b": () => (choices.tool.value = "brush"),
  "h": () => (choices.tool.value = "pan"),
  "x": () => (choices.mode.value = settings().adds ? "remove" : "add"),
  "o": () => byId("outlines").click(),
  " ": () => (isSpaceDown = true),
  "escape": () => pointer.cancel(),
  "delete": () => editor.remove(steps.state.place),
  "ctrl z": actions.undo, "ctrl shift z": actions.redo, "ctrl y": actions.redo,
  "ctrl s": () => save("coco"),
}));

function pressKey(event) {
  const isTyping = event.target.matches("[type=text], [type=number]"), key = event.key.toLowerCase();
  const chord = event.ctrlKey || event.metaKey ? `ctrl ${event.shiftKey ? "shift " : ""}${key}` : key;
  if (isTyping && !event.isComposing && (key === "enter" || key === "escape")) event.target.blur();
  const isControls = event.target.matches(":focus-visible") && (key === "enter" || key === " ");
  if ((isTyping && chord !== "ctrl s") || isControls || event.altKey || !keys.has(chord)) return;
  event.preventDefault();
  keys.get(chord)();
}

function on(target, type, handle) {
  target.addEventListener(type, (event) => {
    handle(event);
    update();
  });
}

function connectObjects() {
  const list = byId("objects"), placeOf = ({target}) => [...list.children].indexOf(target.closest("li"));
  let typed = null;
  on(list, "input", (event) => {
    // A name is undone as a whole.
    editor.rename(placeOf(event), event.target.value, typed === editor.objects[placeOf(event)] && !steps.canGo(1));
    typed = editor.active;
  });
  on(list, "click", (event) => {
    if (event.target.matches("button")) editor.remove(placeOf(event));
    else if (placeOf(event) >= 0) editor.activate(placeOf(event));
  });
  on(byId("complete"), "change", ({target}) => steps.commit({isComplete: target.checked}));
}

for (const [id, action] of Object.entries(actions)) {
  on(byId(id), "click", (event) => {
    action();
    // After a click with the mouse, Enter and Space belong to the image again.
    if (event.detail > 0) event.currentTarget.blur();
  });
}
for (const kind of Object.keys(exporters)) on(byId(kind), "click", () => save(kind));
for (const id of ["slider", "count"]) on(byId(id), "input", ({target}) => showRegions(target));
connectObjects();
on(document, "input", () => {});
on(document, "submit", (event) => event.preventDefault());
on(document, "keydown", pressKey);
on(document, "keyup", ({key}) => (isSpaceDown = isSpaceDown && key !== " "));
on(window, "blur", () => (isSpaceDown = false));
on(byId("file"), "change", ({target}) => {
  if (target.files.length > 0) load(target.files[0]);
  target.value = "";
});
on(document, "dragover", (event) => event.preventDefault());
on(document, "drop", (event) => {
  event.preventDefault();
  if (event.dataTransfer.files.length > 0) load(event.dataTransfer.files[0]);
});
on(window, "beforeunload", (event) => steps.isSaved || event.preventDefault());
new ResizeObserver(() => {
  view.resize();
  draw();
}).observe(byId("stage"));

if (!image.name.startsWith(image.stem)) document.title += `: ${image.stem}`;
byId("name").textContent = byId("name").title = document.title;
Object.assign(byId("count"), {max: tree.mostRegions, value: data.regions});
showRegions(byId("count"));
view.resize();
update();
// The first clicks should not wait for the compiler, so an unseen editor makes a few.
const rehearsal = new Editor(tree, null);
for (let step = 1; step < 5; ++step) {
  const pixel = [tree.height, tree.width].map((side) => Math.floor(side * step / 5));
  setTimeout(() => rehearsal.click(pixel, step !== 3));
}
