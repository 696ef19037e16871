// Zoom and pan: by wheel, drag and button, or by following the sweep through a large graph.
"use strict";

const VIEW_MARGIN = 18;
const LARGEST_SCALE = 12;

/** The least scale at which the nodes can be read. It grows with the page's text. */
function readableScale() {
  return parseFloat(getComputedStyle(document.documentElement).fontSize) / 19;
}

class Camera {
  x = 0;
  y = 0;
  scale = 1;
  /** The user chose this zoom, so following the sweep keeps it. */
  isZoomedByHand = false;

  /**
   * @param {HTMLElement} view
   * @param {SVGGElement} scene
   */
  constructor(view, scene) {
    this.view = view;
    this.scene = scene;
    this.bounds = scene.getBBox();
    view.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        const { left, top } = view.getBoundingClientRect();
        this.zoom(Math.exp(-event.deltaY / 400), event.clientX - left, event.clientY - top);
      },
      { passive: false },
    );
    view.addEventListener("pointermove", (event) => {
      if (event.buttons !== 1) return;
      this.moveTo(this.x + event.movementX, this.y + event.movementY, this.scale, false);
    });
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} scale
   * @param {boolean} glides
   */
  moveTo(x, y, scale, glides) {
    [this.x, this.y, this.scale] = [x, y, scale];
    this.scene.classList.toggle("gliding", glides);
    this.scene.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
  }

  /**
   * Keeps the point (x, y) of the view still.
   * @param {number} factor
   */
  zoom(factor, x = this.view.clientWidth / 2, y = this.view.clientHeight / 2) {
    const least = this.scaleToFit(this.bounds) / 2;
    const scale = Math.min(Math.max(this.scale * factor, least), LARGEST_SCALE);
    const change = scale / this.scale;
    this.isZoomedByHand = true;
    this.moveTo(x + (this.x - x) * change, y + (this.y - y) * change, scale, false);
  }

  /** @param {Size} size */
  scaleToFit({ width, height }) {
    return Math.min(
      Math.max(this.view.clientWidth - 2 * VIEW_MARGIN, 1) / width,
      Math.max(this.view.clientHeight - 2 * VIEW_MARGIN, 1) / height,
      2 * readableScale(),
    );
  }

  /**
   * Centres on `area`, as nearly as it can without showing emptiness beyond the graph.
   * @param {Rectangle} area
   * @param {number} scale
   * @param {boolean} glides
   */
  lookAt(area, scale, glides) {
    /** @type {(start: "x" | "y", length: "width" | "height", room: number) => number} */
    const offset = (start, length, room) => {
      const reach = Math.min((room / 2 - VIEW_MARGIN) / scale, this.bounds[length] / 2);
      const [low, high] = [this.bounds[start], this.bounds[start] + this.bounds[length]];
      const centre = Math.min(Math.max(area[start] + area[length] / 2, low + reach), high - reach);
      return room / 2 - centre * scale;
    };
    const { clientWidth, clientHeight } = this.view;
    this.moveTo(
      offset("x", "width", clientWidth),
      offset("y", "height", clientHeight),
      scale,
      glides,
    );
  }

  fit() {
    this.isZoomedByHand = false;
    this.lookAt(this.bounds, this.scaleToFit(this.bounds), false);
  }

  /**
   * Brings `boxes` into view at a size that can be read; with none, the whole graph.
   * @param {Rectangle[]} boxes
   */
  follow(boxes) {
    if (boxes.length === 0) {
      if (!this.isZoomedByHand) this.lookAt(this.bounds, this.scaleToFit(this.bounds), true);
      return;
    }
    const x = Math.min(...boxes.map((box) => box.x));
    const y = Math.min(...boxes.map((box) => box.y));
    const width = Math.max(...boxes.map((box) => box.x + box.width)) - x;
    const height = Math.max(...boxes.map((box) => box.y + box.height)) - y;
    const area = { x, y, width, height };
    const readable = Math.min(readableScale(), this.scaleToFit(area));
    const scale = this.isZoomedByHand
      ? this.scale
      : Math.max(readable, this.scaleToFit(this.bounds));
    this.lookAt(area, scale, true);
  }
}
