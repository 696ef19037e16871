// The views that "next" goes through, and what the sweep has reached in each.
"use strict";

/**
 * @typedef {{phase: "backward", number: number, step: Step, term: Term}} BackwardFrame
 * @typedef {{phase: "forward" | "seed" | "checks"} | BackwardFrame} Frame
 */

/**
 * There is a frame for each term, so that one edge is lit at a time.
 * @param {Story} story
 * @returns {Frame[]}
 */
function framesOf(story) {
  /** @type {Frame[]} */
  const backward = story.steps.flatMap((step, index) =>
    step.terms.map((term) => ({ phase: "backward", number: index + 1, step, term })),
  );
  return [{ phase: "forward" }, { phase: "seed" }, ...backward, { phase: "checks" }];
}

/**
 * The node where the sweep starts.
 * @param {Story} story
 */
function resultOf(story) {
  return story.steps[0]?.node ?? story.nodes.length - 1;
}

/**
 * Each node's gradient once the frames `seen` have passed, or null where none has arrived.
 * @param {Story} story
 * @param {Frame[]} seen
 */
function gradientsAfter(story, seen) {
  const complete = story.nodes.map((node) => node.gradient);
  /** @type {(Matrix | null)[]} */
  const arrived = complete.map(() => null);
  const result = resultOf(story);
  for (const frame of seen) {
    if (frame.phase === "checks") return complete;
    if (frame.phase === "seed") arrived[result] = complete[result];
    if (frame.phase === "backward") {
      const { step, term } = frame;
      // A term may be for any member of a folded box, but the box shows only its last.
      arrived[term.node] = story.nodes[term.node].members > 1 ? complete[term.node] : term.total;
      arrived[step.node] = complete[step.node];
    }
  }
  return arrived;
}

/**
 * The nodes that a frame is about: the op, and then the input that it passes a gradient to.
 * @param {Story} story
 * @param {Frame} frame
 */
function subjectsOf(story, frame) {
  if (frame.phase === "backward") return [frame.step.node, frame.term.node];
  return frame.phase === "seed" ? [resultOf(story)] : [];
}
