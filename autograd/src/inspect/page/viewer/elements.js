// Makes elements. All text enters the page here, through textContent, so it is never markup.
"use strict";

/** @param {string} id */
function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no #${id}`);
  return found;
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {string | Element[]} content
 */
function fill(element, content) {
  if (typeof content === "string") element.textContent = content;
  else element.replaceChildren(...content);
  return element;
}

/**
 * @param {string} tag
 * @param {string} classes
 * @param {string | Element[]} content
 */
function html(tag, classes, content = []) {
  const element = document.createElement(tag);
  element.className = classes;
  return fill(element, content);
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {string | Element[]} content
 */
function svg(tag, attributes, content = []) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  return fill(element, content);
}
