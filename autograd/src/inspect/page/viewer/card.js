// One node's box: its name, op and shape, its value, and room for the gradient that will come.
"use strict";

const CARD_PADDING = 10;
const LINE_HEIGHT = 19;
const LABEL_WIDTH = 42;
const LONGEST_LINE = 34;

/**
 * A matrix reads better with a line to each row, and statistics with a line to each figure.
 * @param {Matrix | null} matrix
 */
function linesOf(matrix) {
  if (!matrix) return [];
  return matrix.text.split(matrix.text.startsWith("[") ? /(?<=\],) / : ", ");
}

/** @param {string} text */
function shortened(text) {
  const letters = [...text];
  return letters.length > LONGEST_LINE ? `${letters.slice(0, LONGEST_LINE - 1).join("")}…` : text;
}

class Card {
  /**
   * @param {StoryNode} node
   * @param {Matrix[]} partialSums every gradient that it will show before its own
   */
  constructor(node, partialSums) {
    this.node = node;
    this.isPlainNumber = node.kind === "number";
    this.lineCount = 0;
    this.outline = svg("rect", { rx: node.inputs.length > 0 ? 10 : 2 });
    this.gradient = svg("g", { class: "gradient" });
    this.words = svg("g", {}, this.describe());
    this.gradientLine = this.lineCount;

    // Until the first `show`, it holds everything that it ever will, and so can be measured.
    const gradients = node.gradient ? [node.gradient, ...partialSums] : [];
    fill(
      this.gradient,
      gradients.flatMap((each) => this.gradientRows(each)),
    );
    this.words.append(this.gradient);
    this.element = svg("g", { class: `node ${node.kind}`, "data-name": node.name }, [
      svg("title", {}, node.definition ? `${node.name} = ${node.definition}` : node.name),
      this.outline,
      this.words,
    ]);
    this.element.classList.toggle("plain", this.isPlainNumber);
    this.element.classList.toggle("folded", node.members > 1 && !this.isPlainNumber);
  }

  /** The lines that never change. */
  describe() {
    const { name, op, shape, value, valueWarning } = this.node;
    if (this.isPlainNumber) return this.rows(0, "", [name], "value");
    const title = svg("text", { ...this.claimLine(0, 0), class: "title" }, [
      svg("tspan", { class: "name" }, shortened(name)),
      svg("tspan", { class: "op", dx: 7 }, shortened(op)),
    ]);
    const values = value ? linesOf(value) : ["not kept"];
    return [
      title,
      ...this.rows(this.lineCount, "", shape ? [shape] : [], "shape"),
      ...this.rows(this.lineCount, "value", values, "value"),
      ...this.warningRows(this.lineCount, valueWarning),
    ];
  }

  /**
   * The position of text on a line, which from now on counts toward the card's height.
   * @param {number} line
   * @param {number} indent
   */
  claimLine(line, indent) {
    this.lineCount = Math.max(this.lineCount, line + 1);
    return { x: CARD_PADDING + indent, y: CARD_PADDING / 2 + (line + 0.8) * LINE_HEIGHT };
  }

  /**
   * @param {number} first
   * @param {string} label
   * @param {string[]} lines
   * @param {string} style
   */
  rows(first, label, lines, style) {
    const texts = lines.map((line, i) =>
      svg("text", { ...this.claimLine(first + i, label ? LABEL_WIDTH : 0), class: style }, line),
    );
    if (!label) return texts;
    return [svg("text", { ...this.claimLine(first, 0), class: "label" }, label), ...texts];
  }

  /**
   * @param {number} line
   * @param {Warning} warning
   */
  warningRows(line, warning) {
    const words = this.node.members > 1 ? `⚠ some ${warning}` : `⚠ ${warning}`;
    return this.rows(line, "", warning ? [words] : [], "warning");
  }

  /** @param {Matrix} gradient */
  isComplete(gradient) {
    return JSON.stringify(gradient) === JSON.stringify(this.node.gradient);
  }

  /** @param {Matrix} gradient */
  gradientRows(gradient) {
    const lines = linesOf(gradient);
    const isComplete = this.isComplete(gradient);
    const warning = isComplete ? this.node.gradientWarning : "";
    return [
      ...this.rows(this.gradientLine, isComplete ? "grad" : "so far", lines, "amount"),
      ...this.warningRows(this.gradientLine + lines.length, warning),
    ];
  }

  /**
   * The card must be in the document.
   * @returns {Size}
   */
  measure() {
    const { x, width } = /** @type {SVGGElement} */ (this.words).getBBox();
    return {
      width: x + width + CARD_PADDING,
      height: this.lineCount * LINE_HEIGHT + CARD_PADDING + 2,
    };
  }

  /** @param {Rectangle} box */
  place({ x, y, width, height }) {
    this.element.setAttribute("transform", `translate(${x} ${y})`);
    this.outline.setAttribute("width", `${width}`);
    this.outline.setAttribute("height", `${height}`);
  }

  /** @param {Matrix | null} gradient as much of it as has arrived */
  show(gradient) {
    const awaited = this.node.gradient
      ? this.rows(this.gradientLine, "grad", ["?"], "awaited")
      : [];
    fill(this.gradient, gradient ? this.gradientRows(gradient) : awaited);
    const gradientWarning = gradient && this.isComplete(gradient) ? this.node.gradientWarning : "";
    this.element.dataset.warning = this.node.valueWarning || gradientWarning;
  }
}
