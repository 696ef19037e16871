// Lays the graph out in layers: a rectangle for each node and module, and a curve for each edge.
"use strict";

/**
 * @typedef {{width: number, height: number}} Size
 * @typedef {{x: number, y: number} & Size} Rectangle
 * @typedef {{from: number, to: number, isLoop: boolean, blocks: Block[]}} Route
 * @typedef {{left: number, right: number}} Extent
 */

const COLUMN_GAP = 44;
const FIRST_ROW_HEIGHT = 120;

/** The blocks, nested as their modules are. */
class Nesting {
  /** @type {Map<string, {path: string[], block: Block}>} */
  modules = new Map();
  whole = this.module([]);

  /**
   * @param {string[]} path
   * @returns {Block}
   */
  module(path) {
    const key = JSON.stringify(path);
    const known = this.modules.get(key);
    if (known) return known.block;
    const block = { first: Infinity, last: -Infinity, y: 0, height: 0, parts: [] };
    if (path.length > 0) this.module(path.slice(0, -1)).parts.push(block);
    this.modules.set(key, { path, block });
    return block;
  }

  /**
   * @param {string[]} path
   * @param {number} column
   * @param {number} y
   * @param {number} height
   * @returns {Block}
   */
  add(path, column, y, height) {
    const block = { first: column, last: column, y, height, parts: [] };
    this.module(path).parts.push(block);
    for (let depth = 0; depth <= path.length; ++depth) {
      const around = this.module(path.slice(0, depth));
      around.first = Math.min(around.first, column);
      around.last = Math.max(around.last, column);
    }
    return block;
  }
}

/**
 * An edge has a lane in each column that it passes. One that loops back passes its ends' too.
 * @param {StoryNode[]} nodes
 * @param {Block[]} blocks by node
 * @param {Nesting} nesting
 * @returns {Route[]}
 */
function routeEdges(nodes, blocks, nesting) {
  return nodes.flatMap((node, to) =>
    node.inputs.map((from) => {
      const [start, end] = [blocks[from], blocks[to]];
      const path = sharedModules(nodes[from], node);
      const isLoop = start.first >= end.first;
      const length = isLoop ? start.first - end.first + 1 : end.first - start.first - 1;
      const lanes = Array.from({ length }, (_, i) =>
        isLoop
          ? nesting.add(path, start.first - i, end.y - FIRST_ROW_HEIGHT, 0)
          : nesting.add(path, start.first + 1 + i, Math.max(start.y, end.y) + 1, 0),
      );
      return { from, to, isLoop, blocks: [start, ...lanes, end] };
    }),
  );
}

/**
 * @param {Route} route
 * @returns {Link[]}
 */
function linksOf({ blocks, isLoop }) {
  return blocks.slice(1).map((block, i) => (isLoop ? [block, blocks[i]] : [blocks[i], block]));
}

/**
 * The height at which each route meets the node at one of its ends. Those that share a side of a
 * node are spread along it, in the order in which they leave.
 * @param {Route[]} routes
 * @param {(route: Route) => Block[]} endAndNext
 */
function portsOf(routes, endAndNext) {
  const ends = routes.map(endAndNext);
  /** @type {Map<Block, number[]>} */
  const sharing = new Map(ends.map(([end]) => [end, []]));
  ends.forEach(([end], i) => sharing.get(end)?.push(i));
  const ports = routes.map(() => 0);
  for (const [end, group] of sharing) {
    // Loops go outside the other edges, and the tightest goes outermost.
    /** @param {number} i */
    const order = (i) => (routes[i].isLoop ? 1e9 / (ends[i][1].y - end.y) : ends[i][1].y - end.y);
    group.sort((a, b) => order(a) - order(b));
    group.forEach((i, k) => (ports[i] = end.y + end.height * ((k + 1) / (group.length + 1) - 0.5)));
  }
  return ports;
}

/**
 * The path of an edge: level within a column, and bending only in the gaps between columns.
 * @param {Route} route
 * @param {Extent[]} columns
 * @param {{x: number, y: number}} start
 * @param {{x: number, y: number}} end
 */
function curveOf({ blocks, isLoop }, columns, start, end) {
  let [x, y] = [columns[blocks[0].first].right, start.y];
  let heading = 1;
  let path = `M${start.x},${y} H${x}`;
  blocks.slice(1).forEach((block, i) => {
    const isLast = i === blocks.length - 2;
    const { left, right } = columns[block.first];
    const nextHeading = isLoop && !isLast ? -1 : 1;
    const [nextX, nextY] = [nextHeading > 0 ? left : right, isLast ? end.y : block.y];
    const reach = heading === nextHeading ? Math.abs(nextX - x) / 2 : COLUMN_GAP * 0.7;
    path += ` C${x + heading * reach},${y} ${nextX - nextHeading * reach},${nextY} ${nextX},${nextY}`;
    [x, y, heading] = [isLast ? end.x : nextHeading > 0 ? right : left, nextY, nextHeading];
    path += ` H${x}`;
  });
  return path;
}

/**
 * @param {number[]} columnOf by node
 * @param {Size[]} sizes by node
 * @param {number} gap
 * @returns {Extent[]}
 */
function columnExtents(columnOf, sizes, gap) {
  /** @type {number[]} */
  const widths = [];
  columnOf.forEach((c, node) => (widths[c] = Math.max(widths[c] ?? 0, sizes[node].width)));
  let right = -gap;
  return Array.from(widths, (width = 0) => {
    const left = right + gap;
    right = left + width;
    return { left, right };
  });
}

/**
 * @param {StoryNode[]} nodes
 * @param {Size[]} sizes by node
 * @param {number} result
 */
function layOut(nodes, sizes, result) {
  const { finished, leavesBefore } = walkInputs(nodes, result);
  const columnOf = columnsOf(nodes, finished);
  const nesting = new Nesting();
  const blocks = nodes.map(({ module }, i) =>
    nesting.add(
      module,
      columnOf[i],
      (leavesBefore.get(i) ?? 0) * FIRST_ROW_HEIGHT,
      sizes[i].height,
    ),
  );
  const routes = routeEdges(nodes, blocks, nesting);
  placeRows(nesting.whole, routes.flatMap(linksOf));

  const deepest = nodes.reduce((depth, node) => Math.max(depth, node.module.length), 0);
  // Room for an arrowhead on a level stretch, and for the borders of the modules.
  const arrowLength = 9;
  const columns = columnExtents(
    columnOf,
    sizes.map(({ width, height }) => ({ width: width + arrowLength, height })),
    COLUMN_GAP + deepest * MODULE_PADDING,
  );
  const boxes = blocks.map(({ first, y }, i) => {
    const { left, right } = columns[first];
    const x = (left + arrowLength + right - sizes[i].width) / 2;
    return { x, y: y - sizes[i].height / 2, ...sizes[i] };
  });

  const starts = portsOf(routes, ({ blocks }) => blocks.slice(0, 2));
  const ends = portsOf(routes, ({ blocks }) => blocks.slice(-2).reverse());
  const edges = routes.map((route, i) => {
    const start = { x: boxes[route.from].x + boxes[route.from].width, y: starts[i] };
    const end = { x: boxes[route.to].x, y: ends[i] };
    return { ...route, curve: curveOf(route, columns, start, end) };
  });

  const modules = [...nesting.modules.values()].slice(1).map(({ path, block }) => {
    const padding = (deepest - path.length + 1) * MODULE_PADDING;
    const x = columns[block.first].left + arrowLength - padding;
    const width = columns[block.last].right + padding - x;
    const box = { x, y: block.y - block.height / 2, width, height: block.height };
    return { name: path.join("."), box };
  });
  return { boxes, edges, modules };
}
