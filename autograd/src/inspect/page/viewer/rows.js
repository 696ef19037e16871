// Places things within their columns: few crossings, straight edges, and no overlap.
"use strict";

/**
 * A block takes up `height` around `y` in the columns from `first` to `last`. It is a node, an
 * edge's lane through one column, or a module around its `parts`.
 * @typedef {object} Block
 * @property {number} first
 * @property {number} last
 * @property {number} y
 * @property {number} height
 * @property {Block[]} parts
 * @typedef {[Block, Block]} Link
 */

const ROW_GAP = 20;
const MODULE_PADDING = 10;
const MODULE_HEADING = 20;
const ORDERING_ROUNDS = 40;
const PACKING_ROUNDS = 12;
const STRAIGHTENING_ROUNDS = 40;

/**
 * @param {Block} block
 * @param {number} distance
 */
function moveBlock(block, distance) {
  block.y += distance;
  for (const part of block.parts) moveBlock(part, distance);
}

/**
 * Gives a block the first room from `wanted` on that is free in all its columns, and says where.
 * @param {number[]} freeFrom by column
 * @param {Block} block
 * @param {number} wanted
 */
function takeRoom(freeFrom, { first, last, height }, wanted) {
  let start = wanted;
  for (let c = first; c <= last; ++c) start = Math.max(start, freeFrom[c] ?? -Infinity);
  for (let c = first; c <= last; ++c) freeFrom[c] = start + height + ROW_GAP;
  return start;
}

/**
 * How far down each block must go to clear those before it; with `sign` -1, how far up.
 * @param {Block[]} blocks
 * @param {1 | -1} sign
 */
function clearances(blocks, sign) {
  /** @type {number[]} */
  const freeFrom = [];
  return blocks.map((block) => {
    const wanted = sign * block.y - block.height / 2;
    return takeRoom(freeFrom, block, wanted) - wanted;
  });
}

/**
 * Moves a module's parts apart, and fits the module around them. Pushing down clears every
 * overlap and so does pushing up; hence so does their mean, which favours neither side.
 * @param {Block} module
 * @param {boolean} mayReorder
 */
function separate(module, mayReorder) {
  const { parts } = module;
  if (parts.length === 0) return;
  for (const part of parts) separate(part, mayReorder);
  if (mayReorder) parts.sort((a, b) => a.y - b.y);
  const down = clearances(parts, 1);
  const up = clearances([...parts].reverse(), -1).reverse();
  let [top, bottom] = [Infinity, -Infinity];
  parts.forEach((part, i) => {
    moveBlock(part, (down[i] - up[i]) / 2);
    top = Math.min(top, part.y - part.height / 2 - MODULE_PADDING - MODULE_HEADING);
    bottom = Math.max(bottom, part.y + part.height / 2 + MODULE_PADDING);
  });
  module.y = (top + bottom) / 2;
  module.height = bottom - top;
}

/**
 * The barycentre heuristic: each block moves a `share` of the way to the mean of its neighbours.
 * @param {Map<Block, Block[]>} neighbours
 * @param {number} share
 */
function pullTogether(neighbours, share) {
  const moves = [...neighbours].map(([block, others]) => ({
    block,
    mean: others.reduce((sum, other) => sum + other.y, 0) / others.length,
  }));
  for (const { block, mean } of moves) block.y += share * (mean - block.y);
}

/**
 * How far up or down each edge of a block, or of its parts, has to go.
 * @param {Block} block
 * @param {Map<Block, Block[]>} neighbours
 * @returns {number[]}
 */
function rises(block, neighbours) {
  const own = neighbours.get(block)?.map((other) => other.y - block.y);
  return own ?? block.parts.flatMap((part) => rises(part, neighbours));
}

/**
 * Moves parts up toward their neighbours, or with `sign` -1 down, but only into free space.
 * @param {Block} module
 * @param {Map<Block, Block[]>} neighbours
 * @param {1 | -1} sign
 */
function slideParts(module, neighbours, sign) {
  const border =
    sign * module.y - module.height / 2 + MODULE_PADDING + (sign > 0 ? MODULE_HEADING : 0);
  /** @type {number[]} */
  const freeFrom = [];
  for (const part of sign > 0 ? module.parts : [...module.parts].reverse()) {
    const all = rises(part, neighbours);
    const pull = all.reduce((sum, rise) => sum + rise / all.length, 0);
    const start = sign * part.y - part.height / 2;
    const taken = takeRoom(freeFrom, part, Math.max(start + Math.min(sign * pull, 0), border));
    moveBlock(part, sign * (taken - start));
    slideParts(part, neighbours, sign);
  }
}

/** @param {Link[]} links */
function countCrossings(links) {
  /** @type {Link[][]} */
  const byGap = [];
  let crossings = 0;
  for (const [left, right] of links) {
    if (right.first === left.first) continue;
    const others = (byGap[left.first] ??= []);
    for (const [a, b] of others) if ((a.y - left.y) * (b.y - right.y) < 0) crossings += 1;
    others.push([left, right]);
  }
  return crossings;
}

/**
 * Finds the order with the fewest crossings, then packs it, and then straightens its edges.
 * @param {Block} whole
 * @param {Link[]} links each from left to right
 */
function placeRows(whole, links) {
  /** @type {Map<Block, Block[]>} */
  const neighbours = new Map(links.flat().map((block) => [block, []]));
  for (const [left, right] of links) {
    neighbours.get(left)?.push(right);
    neighbours.get(right)?.push(left);
  }
  const blocks = [...neighbours.keys()];

  let best = { crossings: Infinity, ys: blocks.map((block) => block.y) };
  for (let round = 0; round < ORDERING_ROUNDS && best.crossings > 0; ++round) {
    const ys = blocks.map((block) => block.y);
    separate(whole, true);
    const crossings = countCrossings(links);
    if (crossings < best.crossings) best = { crossings, ys };
    pullTogether(neighbours, 0.95);
  }
  blocks.forEach((block, i) => (block.y = best.ys[i]));
  separate(whole, true);

  // A screen is wide and low, so everything is drawn toward one line.
  for (let round = 0; round < PACKING_ROUNDS; ++round) {
    pullTogether(neighbours, 0.7);
    for (const block of blocks) block.y /= 2;
    separate(whole, false);
  }
  for (let round = 0; round < STRAIGHTENING_ROUNDS; ++round) {
    slideParts(whole, neighbours, round % 2 === 0 ? 1 : -1);
  }
}
