// Reads the story, and ties the buttons and the keys to the frame on show.
"use strict";

const MILLISECONDS_PER_FRAME = 1800;
const ZOOM_STEP = 1.25;

class Player {
  position = 0;
  /** @type {number | undefined} */
  timer;
  /** @type {number | undefined} the node that was clicked */
  inspected;

  /** @param {Story} story */
  constructor(story) {
    const scene = /** @type {SVGGElement} */ (document.querySelector("#scene"));
    this.story = story;
    this.frames = framesOf(story);
    this.last = this.frames.length - 1;
    this.picture = new Picture(story, scene);
    this.camera = new Camera(byId("graph"), scene);
    this.slider = /** @type {HTMLInputElement} */ (byId("position"));
    this.slider.max = `${this.last}`;
    fill(byId("folding"), story.folding);
    this.camera.fit();
    this.show();
  }

  show() {
    const seen = this.frames.slice(0, this.position + 1);
    const gradients = gradientsAfter(this.story, seen);
    this.picture.show(seen, gradients);
    const [title, panel] = tellFrame(this.story, this.frames[this.position]);
    fill(byId("phase"), title);
    fill(byId("panel"), panel);
    fill(byId("play"), this.timer === undefined ? "Play" : "Pause");
    this.slider.value = `${this.position}`;
    byId("back").ariaDisabled = `${this.position === 0}`;
    byId("next").ariaDisabled = `${this.position === this.last}`;

    const node = this.inspected;
    byId("inspector").hidden = node === undefined;
    if (node !== undefined)
      fill(byId("inspector"), tellNode(this.story.nodes[node], gradients[node]));
  }

  follow() {
    const subjects = subjectsOf(this.story, this.frames[this.position]);
    this.camera.follow(subjects.map((node) => this.picture.boxes[node]));
  }

  /** @param {number} position */
  goTo(position, keepsPlaying = false) {
    this.position = Math.min(Math.max(position, 0), this.last);
    clearTimeout(this.timer);
    this.timer =
      keepsPlaying && this.position < this.last
        ? window.setTimeout(() => this.goTo(this.position + 1, true), MILLISECONDS_PER_FRAME)
        : undefined;
    this.show();
    this.follow();
  }

  playOrPause() {
    if (this.timer !== undefined) this.goTo(this.position);
    else this.goTo(this.position < this.last ? this.position + 1 : 0, true);
  }

  /** @param {number | undefined} node */
  inspect(node) {
    this.inspected = node;
    this.show();
  }
}

/** @param {Player} player */
function connectControls(player) {
  const { camera, picture, slider } = player;
  // PageUp and PageDown are what a lecturer's clicker sends.
  const controls = [
    {
      button: "next",
      keys: ["ArrowRight", "ArrowDown", "PageDown"],
      act: () => player.goTo(player.position + 1),
    },
    {
      button: "back",
      keys: ["ArrowLeft", "ArrowUp", "PageUp"],
      act: () => player.goTo(player.position - 1),
    },
    { button: "play", keys: [" "], act: () => player.playOrPause() },
    { button: "zoom-in", keys: ["+", "="], act: () => camera.zoom(ZOOM_STEP) },
    { button: "zoom-out", keys: ["-"], act: () => camera.zoom(1 / ZOOM_STEP) },
    { button: "fit", keys: ["0"], act: () => camera.fit() },
    { keys: ["Home"], act: () => player.goTo(0) },
    { keys: ["End"], act: () => player.goTo(player.last) },
    { keys: ["Escape"], act: () => player.inspect(undefined) },
  ];
  for (const { button, act } of controls) if (button) byId(button).addEventListener("click", act);
  addEventListener("keydown", (event) => {
    const control = controls.find(({ keys }) => keys.includes(event.key));
    if (!control || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    control.act();
  });
  slider.addEventListener("input", () => player.goTo(slider.valueAsNumber));
  byId("graph").addEventListener("click", (event) => {
    const node = picture.cards.findIndex((card) => event.composedPath().includes(card.element));
    player.inspect(node < 0 || node === player.inspected ? undefined : node);
  });
  addEventListener("resize", () => player.follow());
}

connectControls(new Player(JSON.parse(byId("story").textContent ?? "")));
