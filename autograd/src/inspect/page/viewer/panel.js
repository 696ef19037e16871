// The words under the graph for each kind of frame, and those about a node that was clicked.
"use strict";

/**
 * @param {string} heading
 * @param {Element[]} content
 */
function telling(heading, content) {
  return html("section", "telling", [html("h2", "", heading), ...content]);
}

/**
 * @param {string} style
 * @param {string} text
 */
function remarks(style, text) {
  return text ? [html("p", style, text)] : [];
}

/**
 * Lets a line break between the rows of a matrix, but not inside one.
 * @param {string} text
 */
function withWholeRows(text) {
  return text.replace(/\[[^[\]]*\]/g, (row) => row.replaceAll(" ", "\u00a0"));
}

/** @param {Source | null} source */
function sourceListings(source) {
  if (!source) return [];
  const indents = source.lines.map((line) => line.search(/\S/)).filter((indent) => indent >= 0);
  const lines = source.lines.map((text, i) =>
    html("div", source.firstLine + i === source.line ? "line current" : "line", [
      html("span", "line-number", `${source.firstLine + i}`),
      html("code", "", text.slice(Math.min(...indents))),
    ]),
  );
  return [html("section", "source", [html("h3", "", `${source.file}:${source.line}`), ...lines])];
}

/**
 * Every op's definition, and every scalar's value. The graph has the tensors' values.
 * @param {Story} story
 */
function forwardPanel(story) {
  const values = story.nodes.flatMap(({ name, kind, definition, shape, value }) => {
    const scalar = kind !== "number" && !shape && value ? value.text : "";
    if (!definition && !scalar) return [];
    return html("li", "", [
      html("b", "", name),
      html("span", "", definition && ` = ${definition}`),
      html("span", "computed", scalar && ` = ${scalar}`),
    ]);
  });
  const hint = "Press → to start the backward sweep. Click a node to look inside it.";
  return [
    telling("Each value is computed from those before it", [
      html("ul", "values", values),
      ...remarks("note", hint),
    ]),
  ];
}

/** @param {StoryNode} result */
function seedPanel(result) {
  const reason =
    `The sweep asks how fast ${result.name} changes with each value. With itself it changes ` +
    "one for one, and the chain rule carries that back through every op.";
  return [
    telling("Start at the result", [
      html("div", "rule", [
        html("span", "target", result.derivative),
        html("span", "sign", "="),
        html("b", "result", "1"),
      ]),
      ...remarks("note", reason),
    ]),
    ...sourceListings(result.source),
  ];
}

/**
 * @param {StoryNode} node the step's
 * @param {BackwardFrame} frame
 */
function backwardPanel(node, { step, term }) {
  const rule = html("div", "rule", [
    html("span", "target", term.target),
    html("span", "sign", "+="),
    html("span", "symbols", term.symbols),
    html("span", "sign", "="),
    html("span", "", [
      html("span", "numbers", term.numbers && `${withWholeRows(term.numbers)} = `),
      html("b", "result", withWholeRows(term.result)),
    ]),
  ]);
  const longestSide = Math.max(term.symbols.length, term.numbers.length + term.result.length);
  rule.classList.toggle("long", term.target.length + longestSide > 40);
  const maps = [
    ...heatMaps(node.derivative, node.gradient),
    ...heatMaps(term.meeting ? "this part" : term.target, term.term),
    ...heatMaps(term.target, term.meeting ? term.total : null),
  ];
  const hasTensors = [node.gradient, term.term].some((each) => each && each.cells.length > 1);
  return [
    telling(step.heading, [
      rule,
      ...remarks(
        "meeting",
        term.meeting && `Paths meet, so they add: ${term.target} = ${term.meeting}`,
      ),
      ...remarks("note", term.note),
    ]),
    ...(hasTensors ? [html("section", "maps", maps)] : []),
    ...sourceListings(node.source),
  ];
}

/** @param {Story} story */
function checksPanel(story) {
  const rows = story.checks.map(({ derivative, gradient, difference, agrees }) =>
    html("tr", agrees ? "" : "disagrees", [
      html("th", "", derivative),
      html("td", "result", gradient),
      html("td", "difference", difference),
    ]),
  );
  return [
    telling("Each variable's gradient, beside a finite difference", [
      html("table", "checks", rows),
    ]),
  ];
}

/**
 * The title of a frame, and its panel.
 * @param {Story} story
 * @param {Frame} frame
 * @returns {[string, Element[]]}
 */
function tellFrame(story, frame) {
  switch (frame.phase) {
    case "forward":
      return ["Forward pass", forwardPanel(story)];
    case "seed":
      return ["Backward pass", seedPanel(story.nodes[resultOf(story)])];
    case "backward":
      return [
        `Backward pass: step ${frame.number} of ${story.steps.length}`,
        backwardPanel(story.nodes[frame.step.node], frame),
      ];
    case "checks":
      return ["Gradients", checksPanel(story)];
  }
}

/**
 * @param {StoryNode} node
 * @param {Matrix | null} gradient as much of it as has arrived
 */
function tellNode(node, gradient) {
  return [
    html("h2", "", node.definition ? `${node.name} = ${node.definition}` : node.name),
    ...remarks("note", node.shape),
    html("section", "maps", [
      ...heatMaps("value", node.value),
      ...heatMaps(node.derivative, gradient),
    ]),
  ];
}
