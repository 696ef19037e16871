// Uses the explainer's page as a lecturer would, reads the report of a table's training, and checks
// what they show.
import assert from "node:assert/strict";
import { press, rectangles, testPage, texts } from "./browser.js";

/** @param {number} number */
const rounded = (number) => `${Number(number.toPrecision(4))}`;

/** @type {(a: DOMRect, b: DOMRect) => boolean} */
const overlap = (a, b) =>
  a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

/** @type {(outer: DOMRect, inner: DOMRect) => boolean} */
const holds = (outer, inner) =>
  outer.left <= inner.left &&
  inner.right <= outer.right &&
  outer.top <= inner.top &&
  inner.bottom <= outer.bottom;

// The neuron is y = tanh(w x + b), at w = 0.5, x = 2 and b = -0.5.
const y = Math.tanh(0.5 * 2 - 0.5);
const slope = 1 - y * y;

testPage("neuron", "it opens on the values, with no gradient yet", async (page) => {
  assert.deepEqual(await texts(page, '[data-name="y"] .value'), [rounded(y)]);
  assert((await texts(page, ".values li")).includes(`y = tanh(z) = ${rounded(y)}`));
  assert.deepEqual(await texts(page, ".amount"), []);
});

testPage("neuron", "a step lights its node, edge and line, and shows its rule", async (page) => {
  await page.click("#next", { clickCount: 2 });
  assert.deepEqual(await texts(page, ".node.current .name"), ["y"]);
  assert.deepEqual(await texts(page, ".node.target .name"), ["z"]);
  assert.equal(await page.locator(".edge.current").count(), 1);
  assert.match(await page.innerText(".line.current"), /y = tanh\(z\)/);
  assert.deepEqual(await texts(page, ".rule .result"), [rounded(slope)]);
  assert.deepEqual(await texts(page, '[data-name="w"] .amount'), []);

  await press(page, "ArrowRight", 3);
  assert.deepEqual(await texts(page, ".rule > *"), [
    "dy/dw",
    "+=",
    "dy/dv1 · x",
    "=",
    `${rounded(slope)} · 2 = ${rounded(2 * slope)}`,
  ]);
  assert.deepEqual(await texts(page, '[data-name="w"] .amount'), [rounded(2 * slope)]);
  await page.click("#back");
  assert.deepEqual(await texts(page, '[data-name="w"] .amount'), []);
});

testPage("neuron", "it ends on the gradients beside their finite differences", async (page) => {
  await press(page, "End");
  assert.deepEqual(await texts(page, ".checks tr > *"), [
    ...["dy/dw", rounded(2 * slope), `finite difference ${rounded(2 * slope)}`],
    ...["dy/db", rounded(slope), `finite difference ${rounded(slope)}`],
  ]);
});

testPage("neuron", "play runs to the end, and pause holds it", async (page) => {
  await page.clock.install();
  await page.click("#play");
  await press(page, " ");
  await page.clock.runFor(60_000);
  assert.equal(await page.innerText("#phase"), "Backward pass");
  await press(page, " ");
  await page.clock.runFor(60_000);
  assert.deepEqual(await texts(page, "#phase, #play"), ["Gradients", "Play"]);
});

testPage("neuron", "the wheel zooms, a drag pans, and Fit undoes both", async (page) => {
  const [fitted] = await rectangles(page, "#scene");
  await page.mouse.move(20, 100);
  await page.mouse.wheel(0, -200);
  await page.waitForFunction(
    (width) => (document.querySelector("#scene")?.getBoundingClientRect().width ?? 0) > 1.2 * width,
    fitted.width,
  );
  const [zoomed] = await rectangles(page, "#scene");
  await page.mouse.down();
  await page.mouse.move(120, 100);
  await page.mouse.up();
  const [panned] = await rectangles(page, "#scene");
  assert.equal(Math.round(panned.left - zoomed.left), 100);
  await page.click("#fit");
  assert.deepEqual(await rectangles(page, "#scene"), [fitted]);
});

testPage("shared_value", "the three paths of x x + 2 x add up at x = 3", async (page) => {
  const sums = [];
  const edges = new Set();
  while ((await page.innerText("#phase")) !== "Gradients") {
    await press(page, "ArrowRight");
    if ((await texts(page, ".node.target .name"))[0] !== "x") continue;
    sums.push((await texts(page, '[data-name="x"] .gradient text, .meeting')).join(" "));
    edges.add(await page.getAttribute(".edge.current", "d"));
  }
  assert.equal(edges.size, 3);
  assert.match(sums[0], /^so far [23]$/);
  assert.match(sums[2], /^grad 8 Paths meet.* = 8$/);
});

testPage("small_network", "a matrix is a heat map of its own numbers", async (page) => {
  await press(page, "End");
  await page.click('[data-name="0.weight"]');
  const shown = (await texts(page, '[data-name="0.weight"] :is(.value, .amount)')).join(" ");
  const cells = await texts(page, "#inspector .cell");
  assert.equal(cells.length, 8);
  assert.deepEqual(cells, shown.match(/[^[\], ]+/g));
  assert.deepEqual(await texts(page, ".cluster text"), ["0", "1", "2"]);
});

testPage("loop", "it says how it was folded", async (page) => {
  assert.match(await page.innerText("#folding"), /nodes, folded into \d+ boxes by repetition/);
});

testPage("hostile_name", "a name stays text, and an infinity stands out", async (page) => {
  await press(page, "End");
  assert.match(await page.innerText(".checks"), /<\/script><img src=x onerror=alert\(1\)>/);
  assert.equal(await page.locator("img").count(), 0);
  assert.equal(await page.getAttribute(".node.parameter", "data-warning"), "infinite");
});

for (const name of [
  "small_network",
  "large_network",
  "nested_modules",
  "folded_modules",
  "loop",
  "lone_variable",
]) {
  testPage(name, "nothing overlaps, and each step is in view", async (page) => {
    const nodes = await rectangles(page, ".node rect");
    const clusters = await rectangles(page, ".cluster rect");
    for (const node of nodes) {
      assert.equal(nodes.filter((other) => overlap(node, other)).length, 1);
      for (const cluster of clusters) assert.equal(overlap(cluster, node), holds(cluster, node));
    }
    const [view] = await rectangles(page, "#graph");
    await press(page, "ArrowRight");
    while ((await page.innerText("#phase")) !== "Gradients") {
      const lit = await rectangles(page, ".node:is(.current, .target) rect");
      assert(lit.length > 0 && lit.every((node) => holds(view, node)));
      await press(page, "ArrowRight");
    }
  });
}

testPage("report_kind", "the confusion matrix bears out the score", async (page) => {
  const classes = ["<img src=x onerror=alert(1)>", "猫 & co"];
  assert.deepEqual(await texts(page, "#confusion tbody th"), classes);
  const [a = 0, b = 0, c = 0, d = 0] = (await texts(page, "#confusion td")).map(Number);
  assert.equal(a + b + c + d, 40);
  assert(b + c > 0);
  assert((await page.innerText("#score")).startsWith(`accuracy ${((a + d) / 40).toFixed(3)}`));
  assert.equal(await page.locator("img, b, script").count(), 0);
});

testPage("report_amount", "each held-out row has its residual", async (page) => {
  const pictures = page.locator("body > svg");
  assert.match((await pictures.nth(0).textContent()) ?? "", /Loss.*held out.*baseline/s);
  assert.match((await pictures.nth(1).textContent()) ?? "", /Residuals/);
  assert.equal(await pictures.nth(1).locator('g[fill="#0072b2"] > path').count(), 2 * 40);
  assert.match((await pictures.nth(2).textContent()) ?? "", /2-16-1 network/);
});

for (const name of ["report_kind", "report_amount"]) {
  testPage(name, "the input that matters comes first, and a phone shows it all", async (page) => {
    assert.deepEqual(await texts(page, "#importance th"), ["</table><b>signal", "noise"]);
    const [signal, noise] = await rectangles(page, "#importance div");
    assert(signal && noise && signal.width > 3 * noise.width);
    await page.setViewportSize({ width: 380, height: 700 });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 380);
  });
}
