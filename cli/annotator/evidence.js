// This is the library's `Evidence`, step for step. Its header explains the method.

const featureCount = 50, hiddenUnits = 32, roundSize = hiddenUnits * (featureCount + 2) + 1;
const farDistance = 4;
const bandLimits = [0, 0.1, 0.25, 0.5, 1], ancestorFeatures = 22;
/** A patch has its area, and then its sums of y, x, yy, xx and yx. */
const patchSize = 6;

const logRatio = (area, other) => Math.min(Math.max(Math.log(area / other) / 4, -1.5), 1.5);

/** A `Queue` is a binary heap of leaves by their distances. */
class Queue {
  constructor(capacity) {
    this.distances = new Float64Array(capacity);
    this.leaves = new Int32Array(capacity);
    this.size = 0;
  }

  move(from, to) {
    this.distances[to] = this.distances[from];
    this.leaves[to] = this.leaves[from];
  }

  push(distance, leaf) {
    let at = this.size++;
    for (; at > 0 && this.distances[(at - 1) >> 1] > distance; at = (at - 1) >> 1) {
      this.move((at - 1) >> 1, at);
    }
    this.distances[at] = distance;
    this.leaves[at] = leaf;
  }

  pop() {
    const last = --this.size;
    let at = 0;
    for (let child = 1; child < last; at = child, child = 2 * child + 1) {
      if (child + 1 < last && this.distances[child + 1] < this.distances[child]) ++child;
      if (this.distances[child] >= this.distances[last]) break;
      this.move(child, at);
    }
    this.move(last, at);
  }
}

export class Evidence {
  constructor(tree, prompt) {
    Object.assign(this, {tree, prompt, sides: [prompt.inside, prompt.outside]});
    this.box = prompt.box || [0, 0, tree.height, tree.width];
    this.middle = [(this.box[0] + this.box[2] - 1) / 2, (this.box[1] + this.box[3] - 1) / 2];
    const gain = this.gainForClicks(), raised = (height) => Math.min(gain * height, 1);
    for (const name of ["heights", "linkHeights"]) this[name] = gain > 1 ? tree[name].map(raised) : tree[name];
    this.firmness = this.sides.map((clicks) => clicks.map((click) => this.firmnessOf(click)));
    this.measureNodes();
    this.distances = [0, 1, 2].map((kind) => this.distancesFrom((leaf) => {
      if (kind < 2) return this.clicks[kind][leaf] ? (1 - this.clicks[kind][leaf]) / 2 : farDistance;
      const isOnBorder = !prompt.box && tree.borderLengths[leaf] > 0;
      return 2 * this.boxedAreas[leaf] < this.areas[leaf] || isOnBorder ? 0 : farDistance;
    }));
    const most = 2500 + 250 * prompt.inside.length;
    const isLimited = !prompt.box && most < tree.leafCount;
    const farthest = isLimited ? this.distances[0].slice().sort()[most] : Infinity;
    this.candidates = Int32Array.from(this.distances[0].keys()).filter((leaf) =>
      this.boxedAreas[leaf] > 0 && (this.distances[0][leaf] < farthest || this.clicks[0][leaf] > 0));
  }

  gainForClicks() {
    const {areas, parents, heights} = this.tree, floodedShare = 0.8, firmHeight = 0.6, mostGain = 30;
    if (this.prompt.box) return 1;
    let highest = firmHeight / mostGain;
    for (const click of this.prompt.inside) {
      let node = this.tree.leafAt(...click);
      while (areas[node] <= floodedShare * areas[areas.length - 1]) node = parents[node];
      highest = Math.max(highest, heights[node]);
    }
    return Math.max(firmHeight / highest, 1);
  }

  firmnessOf([row, column]) {
    const {tree} = this, leaf = tree.leafAt(row, column);
    let firmness = 1;
    for (const radius of [1, 2, 4]) {
      let highest = 0;
      for (let way = 0; way < 9; ++way) {
        const y = row + (Math.floor(way / 3) - 1) * radius, x = column + (way % 3 - 1) * radius;
        if (y < 0 || x < 0 || y >= tree.height || x >= tree.width) continue;
        const other = tree.leafAt(y, x);
        for (let link = tree.firstLinks[leaf]; link < tree.firstLinks[leaf + 1]; ++link) {
          if (tree.linkLeaves[link] === other) highest = Math.max(highest, this.linkHeights[link]);
        }
      }
      firmness -= 0.3 * Math.min(2 * highest, 1);
    }
    return firmness;
  }

  measureNodes() {
    const {tree, middle} = this, nodes = tree.parents.length;
    const [boxedAreas, ...clicks] = [0, 1, 2].map(() => new Float64Array(nodes));
    const extents = [2 ** 30, 2 ** 30, 0, 0].map((side) => new Int32Array(nodes).fill(side));
    const [tops, lefts, bottoms, rights] = extents;
    const patches = new Float64Array(patchSize * tree.leafCount);
    const extend = (node, top, left, bottom, right) => {
      tops[node] = Math.min(tops[node], top);
      lefts[node] = Math.min(lefts[node], left);
      bottoms[node] = Math.max(bottoms[node], bottom);
      rights[node] = Math.max(rights[node], right);
    };
    tree.forEachRun(this.box, (leaf, row, left, right) => {
      if (leaf < 0) return;
      const length = right - left, y = row - middle[0], x = (left + right - 1) / 2 - middle[1];
      const at = patchSize * leaf;
      boxedAreas[leaf] = patches[at] += length;
      patches[at + 1] += length * y;
      patches[at + 2] += length * x;
      patches[at + 3] += length * (y * y + 1 / 12);
      patches[at + 4] += length * (x * x + length * length / 12);
      patches[at + 5] += length * y * x;
      extend(leaf, row, left, row + 1, right);
    });
    this.sides.forEach((all, side) => all.forEach((click, i) => {
      const leaf = tree.leafAt(...click);
      clicks[side][leaf] = Math.max(clicks[side][leaf], this.firmness[side][i]);
    }));
    for (let child = 0; child + 1 < nodes; ++child) {
      const parent = tree.parents[child];
      boxedAreas[parent] += boxedAreas[child];
      extend(parent, tops[child], lefts[child], bottoms[child], rights[child]);
      for (const side of clicks) side[parent] = Math.max(side[parent], side[child]);
    }
    Object.assign(this, {areas: tree.areas, boxedAreas, clicks, extents, patches});
  }

  distancesFrom(startOf) {
    const {leafCount, firstLinks, linkLeaves} = this.tree, {linkHeights} = this;
    const distances = new Float64Array(leafCount), queue = new Queue(leafCount + linkLeaves.length);
    for (let leaf = 0; leaf < leafCount; ++leaf) {
      if ((distances[leaf] = startOf(leaf)) < farDistance) queue.push(distances[leaf], leaf);
    }
    while (queue.size > 0) {
      const distance = queue.distances[0], leaf = queue.leaves[0];
      queue.pop();
      if (distance > distances[leaf]) continue;
      for (let link = firstLinks[leaf]; link < firstLinks[leaf + 1]; ++link) {
        const other = linkLeaves[link], farther = distance + linkHeights[link];
        if (farther < distances[other] && this.boxedAreas[other] > 0) {
          queue.push(distances[other] = farther, other);
        }
      }
    }
    return distances;
  }

  object(beliefs) {
    const sums = [1, 0, 0, 0, 0, 0];
    for (const leaf of this.candidates) {
      for (let i = 0; i < patchSize; ++i) sums[i] += beliefs[leaf] * this.patches[patchSize * leaf + i];
    }
    return sums;
  }

  describeAncestors(beliefs, size) {
    const {parents} = this.tree, root = parents.length - 1, {box, extents, heights} = this;
    const believed = new Float64Array(parents.length), isNeeded = new Uint8Array(parents.length);
    for (const leaf of this.candidates) {
      believed[leaf] = beliefs[leaf] * this.boxedAreas[leaf];
      isNeeded[leaf] = 1;
    }
    for (let node = 0; node < root; ++node) {
      believed[parents[node]] += believed[node];
      isNeeded[parents[node]] |= isNeeded[node];
    }
    const all = new Float64Array(ancestorFeatures * parents.length);
    for (let node = root; node >= 0; --node) {
      if (!isNeeded[node]) continue;
      const at = ancestorFeatures * node, above = ancestorFeatures * parents[node];
      for (let i = 0; i < ancestorFeatures; ++i) all[at + i] = all[above + i];
      const from = heights[node], to = node === root ? 1 : heights[parents[node]];
      const area = this.areas[node], boxed = this.boxedAreas[node] / area;
      for (let band = 0; band < 4; ++band) {
        const life = Math.min(to, bandLimits[band + 1]) - Math.max(from, bandLimits[band]);
        if (life <= 0) continue;
        const share = life / (bandLimits[band + 1] - bandLimits[band]), first = at + 5 * band;
        all[first] += share * boxed;
        all[first + 1] += share * this.clicks[0][node];
        all[first + 2] += share * this.clicks[1][node];
        all[first + 3] += share * believed[node] / this.boxedAreas[node];
        all[first + 4] += share * logRatio(area, size);
      }
      const extent = (extents[2][node] - extents[0][node]) / (box[2] - box[0]) *
        (extents[3][node] - extents[1][node]) / (box[3] - box[1]);
      all[at + 20] = Math.max(all[at + 20], believed[node] / (area + size - believed[node]));
      all[at + 21] = Math.max(all[at + 21], boxed * boxed * extent);
    }
    return all;
  }

  /** Returns the features of each candidate, one after another. */
  describe(beliefs) {
    const {tree, box, middle, patches} = this, whole = this.object(beliefs), size = whole[0];
    const meanY = whole[1] / size, meanX = whole[2] / size, slant = whole[5] / size - meanY * meanX;
    const spreadY = whole[3] / size - meanY * meanY + 1, spreadX = whole[4] / size - meanX * meanX + 1;
    const boxHeight = box[2] - box[0], boxWidth = box[3] - box[1];
    const ancestries = this.describeAncestors(beliefs, size);
    const all = new Float64Array(featureCount * this.candidates.length);
    let next = 0;
    for (const leaf of this.candidates) {
      const at = patchSize * leaf, area = patches[at];
      const y = patches[at + 1] / area, x = patches[at + 2] / area;
      const yy = patches[at + 3] / area, xx = patches[at + 4] / area, yx = patches[at + 5] / area;
      all[next++] = this.prompt.box ? 1 : 0;
      all[next++] = logRatio(size, boxHeight * boxWidth);
      all[next++] = beliefs[leaf];
      all[next++] = area / this.areas[leaf];
      all[next++] = logRatio(area, size);

      const down = 4 * yy / (boxHeight * boxHeight), across = 4 * xx / (boxWidth * boxWidth);
      all[next++] = Math.max(down, across);
      all[next++] = Math.min(down, across);
      for (let side = 0; side < 4; ++side) all[next] += this.extents[side][leaf] === box[side] ? 0.5 : 0;
      const mahalanobis = ((yy - 2 * meanY * y + meanY * meanY) * spreadX +
        (xx - 2 * meanX * x + meanX * meanX) * spreadY -
        2 * (yx - meanY * x - meanX * y + meanY * meanX) * slant) / (spreadY * spreadX - slant * slant);
      all[next + 1] = 4 / (4 + mahalanobis);
      next += 2;

      for (let side = 0; side < 2; ++side) {
        const clicks = this.sides[side];
        let nearest = 0;
        for (let i = 0; i < clicks.length; ++i) {
          const toY = clicks[i][0] - middle[0], toX = clicks[i][1] - middle[1];
          const distance = yy - 2 * toY * y + toY * toY + xx - 2 * toX * x + toX * toX;
          nearest = Math.max(nearest, this.firmness[side][i] * size / (size + 8 * distance));
        }
        all[next++] = 1 / (1 + clicks.length);
        all[next++] = nearest;
        all[next++] = this.clicks[side][leaf];
        all[next++] = this.clicks[side][leaf] > 0 ? 1 : 0;
      }
      for (const distances of this.distances) {
        all[next++] = 0.15 / (0.15 + distances[leaf]);
        all[next++] = distances[leaf] / farDistance;
      }

      let perimeter = tree.borderLengths[leaf] + 1, plain = 0, weak = 0, strong = 0, open = 0;
      for (let link = tree.firstLinks[leaf]; link < tree.firstLinks[leaf + 1]; ++link) {
        const length = tree.linkLengths[link], height = this.linkHeights[link];
        const vote = 2 * beliefs[tree.linkLeaves[link]] - 1, openness = length * 0.1 / (0.1 + height);
        perimeter += length;
        plain += length * vote;
        open += openness;
        weak += openness * vote;
        strong += length * vote * height;
      }
      all[next++] = tree.borderLengths[leaf] / perimeter;
      all[next++] = plain / perimeter;
      all[next++] = weak / (open + 1);
      all[next++] = 2 * strong / perimeter;
      all[next++] = 2 * open / perimeter;
      for (let i = 0; i < ancestorFeatures; ++i) all[next++] = ancestries[ancestorFeatures * leaf + i];
    }
    return all;
  }

  believe() {
    const beliefs = new Float64Array(this.tree.leafCount), {weights} = this.tree;
    for (const leaf of this.candidates) {
      const reach = (kind) => 1 / (0.05 + this.distances[kind][leaf]);
      const boxed = this.boxedAreas[leaf] / this.areas[leaf];
      const gain = this.prompt.box ? 10 * boxed * boxed + reach(0) :
        20 * Math.max(1 - this.distances[0][leaf] / 0.5, 0);
      beliefs[leaf] = gain / (gain + 1 + reach(1) + reach(2));
    }
    for (let first = 0; first + roundSize <= weights.length; first += roundSize) {
      const all = this.describe(beliefs), own = Float64Array.from(weights.slice(first, first + roundSize));
      this.candidates.forEach((leaf, i) => {
        let score = own[roundSize - 1];
        for (let at = 0; at < roundSize - 1; at += featureCount + 2) {
          let sum = own[at + featureCount];
          for (let k = 0; k < featureCount; ++k) sum += own[at + k] * all[featureCount * i + k];
          score += own[at + featureCount + 1] * Math.max(sum, 0);
        }
        beliefs[leaf] = 1 / (1 + Math.exp(-score));
      });
    }
    return beliefs;
  }
}
