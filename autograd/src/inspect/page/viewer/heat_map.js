// A tensor as a grid of colours: red above zero, blue below, and deepest at the largest size.
"use strict";

const MOST_NUMBERED_ROWS = 5;
const MOST_NUMBERED_COLUMNS = 4;

/**
 * @param {string} text
 * @param {number} largest the size that gets the deepest colour
 * @param {boolean} isNumbered
 */
function heatCell(text, largest, isNumbered) {
  const cell = html("div", "cell", isNumbered ? text : "");
  cell.title = text;
  const value = Number(text);
  if (Number.isFinite(value)) {
    const depth = largest > 0 ? Math.abs(value) / largest : 0;
    // Black digits must stay readable on the colour.
    const lightness = 98 - depth * (isNumbered ? 26 : 52);
    cell.style.background = `hsl(${value < 0 ? 214 : 10} 75% ${lightness}%)`;
  } else {
    cell.classList.add("not-finite");
  }
  return cell;
}

/**
 * One figure, or none if there is no tensor.
 * @param {string} caption
 * @param {Matrix | null} matrix
 */
function heatMaps(caption, matrix) {
  if (!matrix || matrix.cells.length === 0) return [];
  const { rows, columns, cells, isCorner } = matrix;
  const largest = Math.max(0, ...cells.map(Number).filter(Number.isFinite).map(Math.abs));
  const isNumbered = rows <= MOST_NUMBERED_ROWS && columns <= MOST_NUMBERED_COLUMNS;
  const grid = html(
    "div",
    isNumbered ? "heat numbered" : "heat",
    cells.map((text) => heatCell(text, largest, isNumbered)),
  );
  grid.style.setProperty("--columns", `${columns}`);
  grid.style.setProperty("--side", `${Math.max(rows, columns, 6)}`);
  const footnotes = [];
  if (isCorner) footnotes.push(html("small", "", `first ${rows} × ${columns}`));
  if (!isNumbered) footnotes.push(html("small", "", `colours to ±${largest}`));
  return [html("figure", "", [html("figcaption", "", caption), grid, ...footnotes])];
}
