// Adds hover values and replays to the report, which is complete without them. It reads only data attributes.
"use strict";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent
 * @param {Tag} tag
 * @param {string} className
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function addElement(parent, tag, className) {
  const element = parent.appendChild(document.createElement(tag));
  element.className = className;
  return element;
}

/** @param {HTMLElement} timeline */
function addHoverValues(timeline) {
  const left = Number(timeline.dataset.left);
  const width = Number(timeline.dataset.right) - left;
  const series = Array.from(timeline.querySelectorAll("data"), (data) => ({
    name: data.dataset.name,
    stepSeconds: Number(data.dataset.step),
    values: data.value.split("|"),
  }));
  const cursor = addElement(timeline, "div", "cursor");
  const values = addElement(cursor, "div", "values");
  cursor.hidden = true;
  timeline.addEventListener("pointerleave", () => (cursor.hidden = true));
  timeline.addEventListener("pointermove", (event) => {
    const box = timeline.getBoundingClientRect();
    const across = (event.clientX - box.left) / box.width;
    const fraction = (across - left) / width;
    cursor.hidden = fraction < 0 || fraction >= 1;
    const seconds = fraction * Number(timeline.dataset.seconds);
    const lines = series.map((one) => `${one.name}: ${one.values[Math.floor(seconds / one.stepSeconds)] || "-"}`);
    values.textContent = [`at ${Math.floor(seconds)} s`, ...lines].join("\n");
    values.classList.toggle("flipped", fraction > 0.6);
    cursor.style.left = `${100 * across}%`;
  });
}

/** @param {HTMLElement} moment */
function addReplay(moment) {
  const svg = moment.querySelector("svg");
  if (!svg) return;
  /** @type {(key: string) => string[]} */
  const listOf = (key) => (moment.dataset[key] || "").trim().split(" ");
  /** @type {(tag: string, attributes: Record<string, string>) => Element} */
  const addShape = (tag, attributes) => {
    const shape = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
    return shape;
  };
  const seconds = listOf("seconds").map(Number);
  const tracks = Object.entries({ host: "7", predicted: "4.5", drawn: "3" }).map(([name, radius]) => ({
    points: listOf(name),
    dot: addShape("circle", { class: name, r: radius }),
  }));
  const clock = addShape("text", { x: "6", y: "14", class: "dim small" });
  const controls = addElement(moment, "div", "controls");
  svg.after(controls);
  const button = addElement(controls, "button", "");
  const slider = addElement(controls, "input", "");
  Object.assign(slider, { type: "range", min: "0", max: String(seconds.length - 1), ariaLabel: "Time" });

  /** @param {number} frame */
  const show = (frame) => {
    slider.value = String(frame);
    clock.textContent = `${seconds[frame].toFixed(2)} s`;
    for (const { points, dot } of tracks) {
      const [x, y] = points[frame].split(",");
      dot.setAttribute("cx", x);
      dot.setAttribute("cy", y);
    }
  };
  let timer = 0;
  const stop = () => {
    clearTimeout(timer);
    timer = 0;
    button.textContent = "Play";
  };
  // A replay runs at half speed, since a correction lasts only a few frames.
  /** @param {number} frame */
  const playFrom = (frame) => {
    show(frame);
    button.textContent = "Stop";
    if (frame + 1 === seconds.length) stop();
    else timer = window.setTimeout(() => playFrom(frame + 1), 2000 * (seconds[frame + 1] - seconds[frame]));
  };
  button.addEventListener("click", () => (timer ? stop() : playFrom(0)));
  slider.addEventListener("input", () => {
    stop();
    show(Number(slider.value));
  });
  stop();
  show(Math.max(0, seconds.findIndex((time) => time >= Number(moment.dataset.at))));
}

for (const element of document.querySelectorAll(".timeline, .moment")) {
  if (element instanceof HTMLElement) (element.matches(".moment") ? addReplay : addHoverValues)(element);
}
