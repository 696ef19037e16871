// Opens the pages of write_pages.cpp in Chromium, and fails a test whose page complains.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

const folder = process.env.GRADUS_PAGES;
assert(folder, "Set GRADUS_PAGES to the folder that write_pages filled.");

const executablePath =
  process.env.CHROMIUM ??
  process.env.PATH?.split(path.delimiter)
    .map((directory) => path.join(directory, "chromium"))
    .find((file) => existsSync(file));
assert(executablePath, "Install chromium, or set CHROMIUM to the browser's path.");

const browser = await chromium.launch({
  executablePath,
  args: ["--disable-gpu", "--disable-quic"],
});
after(() => browser.close());

/**
 * @param {string} name the page's, without ".html"
 * @param {string} claim
 * @param {(page: Page) => Promise<void>} body
 */
export function testPage(name, claim, body) {
  const address = pathToFileURL(`${folder}/${name}.html`).href;
  test(`${name}: ${claim}`, async () => {
    const viewport = { width: 1280, height: 720 };
    const page = await browser.newPage({ viewport, reducedMotion: "reduce", offline: true });
    /** @type {string[]} */
    const complaints = [];
    page.on("console", (message) => complaints.push(message.text()));
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("request", (request) => {
      if (request.url() !== address) complaints.push(`asked for ${request.url()}`);
    });
    await page.goto(address);
    assert.deepEqual(complaints, []);
    await body(page);
    assert.deepEqual(complaints, []);
    await page.close();
  });
}

/**
 * @param {Page} page
 * @param {string} selector
 */
export function texts(page, selector) {
  return page.locator(selector).allTextContents();
}

/**
 * @param {Page} page
 * @param {string} key
 */
export async function press(page, key, times = 1) {
  for (let i = 0; i < times; ++i) await page.keyboard.press(key);
}

/**
 * Where the elements are on the screen.
 * @param {Page} page
 * @param {string} selector
 * @returns {Promise<DOMRect[]>}
 */
export function rectangles(page, selector) {
  return page
    .locator(selector)
    .evaluateAll((all) => all.map((element) => element.getBoundingClientRect().toJSON()));
}
