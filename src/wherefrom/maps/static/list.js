// The list. Only the lines in view exist, so its length costs nothing.

import { accept } from "./decisions.js";
import { byId, element, fill } from "./dom.js";
import { placesOf, summaryOf } from "./groups.js";
import { fold, folded, select } from "./lines.js";
import { reasonsOf } from "./reasons.js";
import {
  circleOf,
  confidenceOf,
  data,
  IS_REVIEW,
  labelOf,
  on,
  placeName,
  STATE_NAMES,
  stateOf,
  tally,
  view,
} from "./store.js";
import { distance, percent } from "./wording.js";

const LINE_PIXELS = 64;
const TALLEST_PIXELS = 15e6; // browsers refuse more, so a longer list scrolls faster
export const THUMBNAIL_DELAY = 80; // lines that only scroll past ask for nothing

export const list = byId("list");
/** @type {Map<number, HTMLElement>} by line */
const drawn = new Map();
/** @type {Map<number, HTMLElement>} by row */
const thumbnails = new Map();

function scrollSpeed() {
  const whole = view.lines.length * LINE_PIXELS;
  return whole > TALLEST_PIXELS ? (whole - list.clientHeight) / (TALLEST_PIXELS - list.clientHeight) : 1;
}

function drawLines() {
  const top = list.scrollTop * scrollSpeed();
  const first = Math.max(Math.floor(top / LINE_PIXELS) - 4, 0),
    end = Math.min(Math.ceil((top + list.clientHeight) / LINE_PIXELS) + 4, view.lines.length);
  for (const [at, node] of drawn) {
    if (at >= first && at < end) continue;
    node.remove();
    drawn.delete(at);
  }
  for (let at = first; at < end; at++) {
    const node = drawn.get(at) ?? byId("lines").appendChild(lineElement(at));
    drawn.set(at, node);
    node.style.top = `${at * LINE_PIXELS - top + list.scrollTop}px`;
    node.ariaSelected = `${at === view.at}`;
  }
  for (const [row, node] of thumbnails)
    if (!node.isConnected && thumbnails.size > 400) thumbnails.delete(row);
}

/** @param {number} at */
function lineElement(at) {
  const { group, row } = view.lines[at];
  const node = row === undefined ? headingElement(group, at) : rowElement(row);
  return Object.assign(node, { id: `line-${at}`, role: "option", onclick: () => select(at) });
}

/**
 * @param {Group} group
 * @param {number} at
 */
function headingElement(group, at) {
  const places = byId("grouping").value === "event" && placesOf(group);
  /** @type {(className: string, properties: object, action: () => void, label?: string) => HTMLElement} */
  const button = (className, properties, action, label) =>
    element(
      `button${className}`,
      {
        ...properties,
        tabIndex: -1,
        onclick(event) {
          event.stopPropagation();
          select(at);
          action();
        },
      },
      label,
    );
  return element(
    ".line.group",
    {},
    button(".fold", { ariaLabel: "Fold", ariaExpanded: !folded.has(group.key) }, () => fold(group)),
    element(
      ".words",
      {},
      element("p.heading.clip", {}, places || group.name),
      element("p.muted.clip", {}, places && `${group.name} · `, summaryOf(group)),
    ),
    IS_REVIEW && tally(group.rows).open > 0 && button("", {}, () => accept(), "Accept all"),
  );
}

/** @param {number} row */
function rowElement(row) {
  const circle = circleOf(row);
  const place = element("span", {}, circle ? placeName(circle) : labelOf(row));
  return element(
    `.line.${stateOf(row)}`,
    {},
    data.files[row] && thumbnail(row),
    element(
      ".words",
      {},
      element("p.heading.clip", {}, place),
      circle && element("p.muted.clip", {}, labelOf(row)),
      stateOf(row) !== "given" && element("p.muted.clip", {}, reasonsOf(row)),
    ),
    badge(row),
  );
}

/** @param {number} row */
export function badge(row) {
  const state = stateOf(row),
    radius = circleOf(row)?.radius_km,
    confidence = confidenceOf(row);
  const hasRadius = radius && state !== "rejected";
  return element(
    `span.badge.${state}`,
    { title: STATE_NAMES[state] },
    element(`i.mark.${state}`),
    hasRadius ? distance(radius) : STATE_NAMES[state],
    confidence !== null && ` · ${percent(confidence)}`,
  );
}

/** @param {number} row */
function thumbnail(row) {
  const frame = thumbnails.get(row) ?? element(".thumb");
  thumbnails.set(row, frame);
  setTimeout(
    () => frame.isConnected && !frame.firstChild && fill(frame, picture(row, "small")),
    THUMBNAIL_DELAY,
  );
  return frame;
}

/**
 * @param {number} row
 * @param {string} size
 */
export function picture(row, size) {
  const image = element("img", { alt: "", src: `picture/${row}/${size}` });
  image.onerror = () => (image.hidden = true);
  return image;
}

export function revealSelected() {
  const speed = scrollSpeed(),
    top = view.at * LINE_PIXELS,
    room = Math.min(LINE_PIXELS, list.clientHeight / 4);
  list.scrollTop =
    Math.min(Math.max(list.scrollTop * speed, top + LINE_PIXELS + room - list.clientHeight), top - room) /
    speed;
  list.setAttribute("aria-activedescendant", `line-${view.at}`);
  drawLines();
}

list.onscroll = drawLines;
new ResizeObserver(drawLines).observe(list);
on("rows lines", () => {
  byId("lines").style.height = `${Math.min(view.lines.length * LINE_PIXELS, TALLEST_PIXELS)}px`;
  byId("empty").hidden = view.lines.length > 0;
  drawn.clear();
  fill(byId("lines"));
  drawLines();
});
on("selection", revealSelected);
