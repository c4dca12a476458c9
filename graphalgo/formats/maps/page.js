"use strict";

const LISTED = 10, RINGED = 500, REACH = 12, FAINT = 0.07, SOLID = 0.85, CLOSE_ZOOM = 4, DEEPEST_ZOOM = 500;

const element = (id) => document.getElementById(id);
const data = JSON.parse(element("data").textContent);
const count = data.ids.length;
const points = element("points"), marks = element("marks"), tip = element("tip"), search = element("search");
const colours = data.groups.map(({ colour }) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16)));
const extent = (values) => values.reduce((most, value) => Math.max(most, Math.abs(value)), 1) * 2;
const spanX = extent(data.x), spanY = extent(data.y);

const view = { x: 0, y: 0, zoom: 1 };
let matches = [], chosen = -1, hovered = -1, picked = -1, foldedIds = null, drag = null, frame = 0;

// Drawing

const scale = () => 0.92 * view.zoom * Math.min(points.clientWidth / spanX, points.clientHeight / spanY);
const radius = () => Math.min(6, Math.max(0.6, 18 / count ** 0.25) * Math.sqrt(view.zoom));
const isFaint = (node) => picked >= 0 && data.group[node] !== picked;

function projection() {
  const factor = scale();
  return { factor, left: points.clientWidth / 2 - view.x * factor, top: points.clientHeight / 2 + view.y * factor };
}

function placeOf(node) {
  const { factor, left, top } = projection();
  return [left + data.x[node] * factor, top - data.y[node] * factor];
}

// The pixels of one dot, as offsets into an image, with how much of each it covers.
function dot(size, width) {
  const reach = Math.ceil(size), offsets = [], cover = [];
  for (let y = -reach; y <= reach; y++) {
    for (let x = -reach; x <= reach; x++) {
      const part = Math.min(1, size + 0.5 - Math.hypot(x, y));
      if (part > 0) {
        offsets.push(4 * (y * width + x));
        cover.push(part);
      }
    }
  }
  return { reach, offsets, cover };
}

// Dots go straight into the pixels, since a path for each would take seconds on a million nodes.
function drawPoints() {
  const ratio = devicePixelRatio, context = points.getContext("2d");
  const width = (points.width = Math.max(1, Math.round(points.clientWidth * ratio)));
  const height = (points.height = Math.max(1, Math.round(points.clientHeight * ratio)));
  const image = context.createImageData(width, height), pixels = image.data.fill(255);
  const { reach, offsets, cover } = dot(radius() * ratio, width), { factor, left, top } = projection();
  for (const faint of picked < 0 ? [false] : [true, false]) {
    for (let node = 0; node < count; node++) {
      const x = Math.round((left + data.x[node] * factor) * ratio), y = Math.round((top - data.y[node] * factor) * ratio);
      if (isFaint(node) !== faint || x < reach || y < reach || x >= width - reach || y >= height - reach) continue;
      const colour = colours[data.group[node]], centre = 4 * (y * width + x);
      for (let part = 0; part < offsets.length; part++) {
        const at = centre + offsets[part], opacity = cover[part] * (faint ? FAINT : SOLID);
        for (let channel = 0; channel < 3; channel++) {
          pixels[at + channel] += (colour[channel] - pixels[at + channel]) * opacity;
        }
      }
    }
  }
  context.putImageData(image, 0, 0);
}

function drawMarks() {
  marks.width = points.width;
  marks.height = points.height;
  const context = marks.getContext("2d"), named = hovered >= 0 ? hovered : chosen;
  context.scale(devicePixelRatio, devicePixelRatio);
  for (const node of [...matches.slice(0, RINGED), chosen, hovered].filter((node) => node >= 0)) {
    context.lineWidth = node === named ? 2.5 : 1;
    context.beginPath();
    context.arc(...placeOf(node), radius() + 3, 0, 2 * Math.PI);
    context.stroke();
  }
  showTip(named);
}

function showTip(node) {
  tip.hidden = node < 0;
  if (node < 0) return;
  const [x, y] = placeOf(node), value = data.values[node];
  tip.textContent = data.ids[node] + (value ? `\n${data.colourTitle}: ${value}` : "");
  tip.style.left = tip.style.top = 0; // measured with room to spread
  const { offsetWidth: width, offsetHeight: height } = tip;
  tip.style.left = `${x + REACH + width < marks.clientWidth ? x + REACH : x - REACH - width}px`;
  tip.style.top = `${y + REACH + height < marks.clientHeight ? y + REACH : y - REACH - height}px`;
}

function redraw() {
  frame ||= requestAnimationFrame(() => {
    frame = 0;
    drawPoints();
    drawMarks();
  });
}

// The pointer

function nodeAt(x, y) {
  const { factor, left, top } = projection();
  let nearest = -1, least = REACH ** 2;
  for (let node = 0; node < count; node++) {
    const square = (left + data.x[node] * factor - x) ** 2 + (top - data.y[node] * factor - y) ** 2;
    if (square <= least && !isFaint(node)) [nearest, least] = [node, square];
  }
  return nearest;
}

marks.addEventListener("pointerdown", (event) => {
  drag = event;
  marks.setPointerCapture(event.pointerId);
  hover(event);
});
marks.addEventListener("lostpointercapture", () => (drag = null));
marks.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && hover(null));
marks.addEventListener("pointermove", (event) => {
  if (!drag) return hover(event);
  view.x -= (event.clientX - drag.clientX) / scale();
  view.y += (event.clientY - drag.clientY) / scale();
  drag = event;
  redraw();
});
marks.addEventListener("wheel", (event) => {
  event.preventDefault();
  const before = scale(), pixels = event.deltaMode ? 30 * event.deltaY : event.deltaY;
  view.zoom = Math.min(DEEPEST_ZOOM, Math.max(0.5, view.zoom * Math.exp(-pixels / 400)));
  const shift = 1 / before - 1 / scale(); // keeps what is under the pointer in place
  view.x += (event.offsetX - marks.clientWidth / 2) * shift;
  view.y -= (event.offsetY - marks.clientHeight / 2) * shift;
  redraw();
}, { passive: false });

function hover(event) {
  hovered = event ? nodeAt(event.offsetX, event.offsetY) : -1;
  drawMarks();
}

// The search and the legend

function entry(colour, name, size, action) {
  const button = document.createElement("button");
  for (const [className, textContent] of [["swatch", ""], ["name", name], ["size", size]]) {
    button.append(Object.assign(document.createElement("span"), { className, textContent }));
  }
  button.firstChild.style.background = colour;
  button.title = name;
  button.addEventListener("click", action);
  return button;
}

// The very id comes first, then the same in other letter case, those that start so, and those that hold it.
function matching(text) {
  const folded = text.toLowerCase(), ranks = [[], [], [], []];
  foldedIds ??= data.ids.map((id) => id.toLowerCase());
  foldedIds.forEach((id, node) => {
    const at = id.indexOf(folded);
    if (at >= 0) ranks[data.ids[node] === text ? 0 : id === folded ? 1 : at === 0 ? 2 : 3].push(node);
  });
  return ranks.flat();
}

function find() {
  const text = search.value.trim();
  matches = text ? matching(text) : [];
  chosen = matches[0] ?? -1;
  const summary = matches.length === 1 ? "1 match" : `${matches.length.toLocaleString("en")} matches`;
  element("found").textContent = text && summary;
  element("matches").replaceChildren(...matches.slice(0, LISTED).map((node) =>
    entry(data.groups[data.group[node]].colour, data.ids[node], "", () => goTo(node))));
  drawMarks();
}

function goTo(node) {
  [chosen, hovered] = [node, -1];
  Object.assign(view, { x: data.x[node], y: data.y[node], zoom: Math.max(view.zoom, CLOSE_ZOOM) });
  redraw();
}

function pick(group) {
  picked = group;
  [...element("legend").children].forEach((button, at) => button.setAttribute("aria-pressed", at === picked));
  redraw();
}

search.addEventListener("input", find);
search.addEventListener("keydown", (event) => event.key === "Enter" && matches.length && goTo(matches[0]));
element("reset").addEventListener("click", () => {
  Object.assign(view, { x: 0, y: 0, zoom: 1 });
  pick(-1);
});

document.title = element("title").textContent = data.title;
element("colour-title").textContent = data.colourTitle;
if (data.colourTitle) {
  element("legend").append(...data.groups.map(({ colour, name, size }, group) =>
    entry(colour, name, size.toLocaleString("en"), () => pick(group === picked ? -1 : group))));
}
new ResizeObserver(redraw).observe(points);
