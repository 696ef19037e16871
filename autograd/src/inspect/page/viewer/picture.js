// Draws the graph once, and lights the part of it that each frame is about.
"use strict";

class Picture {
  /**
   * @param {Story} story
   * @param {Element} scene
   */
  constructor(story, scene) {
    this.story = story;
    /** @type {Matrix[][]} */
    const partialSums = story.nodes.map(() => []);
    for (const { node, total } of story.steps.flatMap((step) => step.terms)) {
      if (total && story.nodes[node].members === 1) partialSums[node].push(total);
    }
    this.cards = story.nodes.map((node, i) => new Card(node, partialSums[i]));
    for (const card of this.cards) scene.append(card.element);

    const sizes = this.cards.map((card) => card.measure());
    const { boxes, edges, modules } = layOut(story.nodes, sizes, resultOf(story));
    this.boxes = boxes;
    this.cards.forEach((card, i) => card.place(boxes[i]));
    this.edges = edges.map(({ from, to, curve }) => ({
      from,
      to,
      element: svg("path", { class: "edge", d: curve }),
    }));
    const clusters = modules.map(({ name, box }) =>
      svg("g", { class: "cluster" }, [
        svg("rect", { ...box, rx: 12 }),
        svg("text", { x: box.x + MODULE_PADDING, y: box.y + MODULE_HEADING }, shortened(name)),
      ]),
    );
    const curves = this.edges.map((edge) => edge.element);
    scene.prepend(svg("g", {}, clusters), svg("g", {}, curves));
  }

  /**
   * The edge that a term's gradient runs back along. In x · x, each term has its own.
   * @param {BackwardFrame} frame
   */
  edgeOf({ step, term }) {
    const parallel = this.edges.filter(({ from, to }) => from === term.node && to === step.node);
    const turn = step.terms.filter((other) => other.node === term.node).indexOf(term);
    return parallel.at(turn) ?? parallel.at(0);
  }

  /**
   * @param {Frame[]} seen the frames up to and including the one to show
   * @param {(Matrix | null)[]} gradients by node
   */
  show(seen, gradients) {
    const frame = seen[seen.length - 1];
    const [current, target] = subjectsOf(this.story, frame);
    this.cards.forEach((card, i) => {
      card.show(gradients[i]);
      card.element.classList.toggle("current", i === current);
      card.element.classList.toggle("target", i === target);
    });
    const swept = new Set(seen.map((each) => each.phase === "backward" && this.edgeOf(each)));
    const lit = frame.phase === "backward" && this.edgeOf(frame);
    for (const edge of this.edges) {
      edge.element.classList.toggle("swept", swept.has(edge));
      edge.element.classList.toggle("current", edge === lit);
    }
  }
}
