// Gives each node a column, so that values flow from left to right.
"use strict";

/**
 * Walks depth first from the result. `finished` has every node after its inputs, except for those
 * inputs that close a cycle. `leavesBefore` is a first row for each node, with no crossing in a tree.
 * @param {StoryNode[]} nodes
 * @param {number} result
 */
function walkInputs(nodes, result) {
  /** @type {number[]} */
  const finished = [];
  const leavesBefore = new Map([[result, 0]]);
  const path = [{ node: result, next: 0 }];
  let leaves = 0;
  while (path.length > 0) {
    const top = path[path.length - 1];
    const input = nodes[top.node].inputs.at(top.next++);
    if (input === undefined) {
      if (leavesBefore.get(top.node) === leaves) leaves += 1;
      finished.push(top.node);
      path.pop();
    } else if (!leavesBefore.has(input)) {
      leavesBefore.set(input, leaves);
      path.push({ node: input, next: 0 });
    }
  }
  return { finished, leavesBefore };
}

/**
 * Each node goes as far right as its users allow, which puts a weight next to its layer.
 * @param {StoryNode[]} nodes
 * @param {number[]} finished from walkInputs
 */
function columnsOf(nodes, finished) {
  const distances = nodes.map(() => 0);
  const placed = new Set();
  for (const node of [...finished].reverse()) {
    placed.add(node);
    for (const input of nodes[node].inputs) {
      if (!placed.has(input)) distances[input] = Math.max(distances[input], distances[node] + 1);
    }
  }
  const farthest = distances.reduce((a, b) => Math.max(a, b));
  return distances.map((distance) => farthest - distance);
}
