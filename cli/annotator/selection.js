// This is the library's `select_object`. A prompt has a `box` or null, and lists of [y, x].
import {Evidence} from "./evidence.js";
import {MaskBuilder, noMask, union, without} from "./masks.js";

export const correctionRadius = (area) => Math.floor(2 + 0.2 * Math.sqrt(area));

function checked(tree, prompt) {
  const [inside, outside] = [prompt.inside, prompt.outside].map((clicks) =>
    clicks.filter((click) => tree.leafAt(...click) >= 0));
  if (!prompt.box) return {box: null, inside, outside};
  const [top, left, bottom, right] = prompt.box;
  let box = prompt.box;
  for (const [y, x] of inside) {
    const beyond = Math.max(top - y, left - x, y + 1 - bottom, x + 1 - right, 0);
    box = [Math.min(box[0], Math.max(y - beyond, 0)), Math.min(box[1], Math.max(x - beyond, 0)),
      Math.max(box[2], Math.min(y + 1 + beyond, tree.height)),
      Math.max(box[3], Math.min(x + 1 + beyond, tree.width))];
  }
  return {box, inside, outside};
}

function clickedPieces(tree, prompt, chosen) {
  const reached = new Uint8Array(chosen.length);
  for (const pending = prompt.inside.map((click) => tree.leafAt(...click)); pending.length > 0;) {
    const leaf = pending.pop();
    if (!chosen[leaf] || reached[leaf]) continue;
    reached[leaf] = 1;
    for (let link = tree.firstLinks[leaf]; link < tree.firstLinks[leaf + 1]; ++link) {
      pending.push(tree.linkLeaves[link]);
    }
  }
  return reached;
}

function discAround(tree, box, click, radius, opposite, value) {
  const own = tree.leafAt(...click), disc = new MaskBuilder(tree.width);
  const rivals = opposite.filter((other) => tree.leafAt(...other) === own);
  const near = [Math.max(click[0] - radius, box[0]), Math.max(click[1] - radius, box[1]),
    Math.min(click[0] + radius + 1, box[2]), Math.min(click[1] + radius + 1, box[3])];
  tree.forEachRun(near, (leaf, y, left, right) => {
    for (let x = left; leaf === own && x < right; ++x) {
      const distance = (y - click[0]) ** 2 + (x - click[1]) ** 2;
      let isOwn = distance <= radius * radius;
      for (const rival of rivals) {
        isOwn = isOwn && (y - rival[0]) ** 2 + (x - rival[1]) ** 2 >= distance + value;
      }
      if (isOwn) disc.add(y * tree.width + x, y * tree.width + x + 1);
    }
  });
  return disc.finish();
}

export function select(tree, given) {
  const prompt = checked(tree, given);
  if (!prompt.box && prompt.inside.length === 0) return noMask;
  const evidence = new Evidence(tree, prompt), beliefs = evidence.believe(), {box} = evidence;
  const threshold = Math.min(0.5, 0.9 * beliefs.reduce((a, b) => Math.max(a, b), 0));
  let chosen = Uint8Array.from(beliefs, (belief) => belief > threshold);
  if (!prompt.box) chosen = clickedPieces(tree, prompt, chosen);

  let mask = tree.maskWhere((leaf) => leaf >= 0 && chosen[leaf], box);
  const radius = correctionRadius(evidence.object(beliefs)[0]);
  for (const click of prompt.inside.filter((at) => !chosen[tree.leafAt(...at)])) {
    mask = union(mask, discAround(tree, box, click, radius, prompt.outside, 1), tree.width);
  }
  for (const click of prompt.outside.filter((at) => chosen[tree.leafAt(...at)])) {
    mask = without(mask, discAround(tree, box, click, radius, prompt.inside, 0), tree.width);
  }
  return mask;
}
