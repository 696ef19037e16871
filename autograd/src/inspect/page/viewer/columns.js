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
 * The modules that hold both nodes, outermost first.
 * @param {StoryNode} a
 * @param {StoryNode} b
 */
function sharedModules(a, b) {
  const parting = a.module.findIndex((name, depth) => name !== b.module[depth]);
  return parting < 0 ? a.module : a.module.slice(0, parting);
}

/**
 * How many columns an edge spans at least. One from a block of layers into another module skips
 * the column of that module's weights, or else a chain of blocks would stack up as a staircase.
 * @param {StoryNode} from
 * @param {StoryNode} to
 */
function leastSpan(from, to) {
  const shared = sharedModules(from, to).length;
  return from.module.length > shared + 1 && to.module.length > shared ? 2 : 1;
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
      if (placed.has(input)) continue;
      const least = distances[node] + leastSpan(nodes[input], nodes[node]);
      distances[input] = Math.max(distances[input], least);
    }
  }
  const farthest = distances.reduce((a, b) => Math.max(a, b));
  return distances.map((distance) => farthest - distance);
}
