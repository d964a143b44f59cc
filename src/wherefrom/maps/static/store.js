// The rows, what is shown of them, and who is told when that changes.

import { byId } from "./dom.js";

/** @type {Embedded} */
export const EMBEDDED = JSON.parse(byId("data").textContent);
export const IS_REVIEW = document.documentElement.dataset.mode === "review";

// The items and their estimates arrive before anything is drawn.
export const data = /** @type {Data} */ ({ decisions: new Map(), count: 0 });
/** @type {View} */
export const view = { groups: [], lines: [], at: -1, alternatives: [] };

// "rows" (states or positions), "lines" (grouping or filters), "selection" and "alternatives".
const events = new EventTarget();
/** @param {string} name */
export const announce = (name) => events.dispatchEvent(new Event(name));
/**
 * @param {string} names
 * @param {() => void} listener
 */
export const on = (names, listener) => {
  for (const name of names.split(" ")) events.addEventListener(name, listener);
};

export const STATE_NAMES = {
  given: "Given",
  open: "Unreviewed",
  unplaced: "Not placed",
  accepted: "Accepted",
  corrected: "Corrected",
  rejected: "Rejected",
};

/** @type {(row: number) => State} */
export function stateOf(row) {
  const { source, latitude } = data.estimates;
  const decided = data.decisions.get(row)?.state ?? EMBEDDED.states?.[row];
  if (decided) return decided;
  if (source[row] === "given") return "given";
  return latitude[row] === null ? "unplaced" : "open";
}

/**
 * The place's own circle, which is what accepting settles. Some tables have only the one radius.
 * @type {(row: number) => Circle | null}
 */
export function estimateOf(row) {
  const { latitude, longitude, radius, place_radius, place } = data.estimates;
  if (latitude[row] === null) return null;
  const radius_km = place_radius[row] ?? radius[row];
  return { latitude: latitude[row], longitude: longitude[row], radius_km, place: place[row] };
}

/**
 * Null once the place is settled.
 * @param {number} row
 */
export const confidenceOf = (row) => (stateOf(row) === "open" ? data.estimates.confidence[row] : null);

/**
 * The radius that holds 9 times in 10, whichever place is right.
 * @param {number} row
 */
export const radiusOf = (row) =>
  stateOf(row) === "open" ? data.estimates.radius[row] : circleOf(row)?.radius_km;

/**
 * A rejected row still shows what was rejected.
 * @param {number} row
 */
export function circleOf(row) {
  const decision = data.decisions.get(row);
  return decision && decision.state !== "rejected" ? decision : estimateOf(row);
}

/** @param {Circle} circle */
export const placeName = (circle) =>
  circle.place ?? `${circle.latitude.toFixed(3)}, ${circle.longitude.toFixed(3)}`;
/** @type {() => Line | undefined} */
export const selected = () => view.lines[view.at];
/** @param {Line} line */
export const rowsOf = (line) => (line.row === undefined ? line.group.rows : [line.row]);

/** @param {number} row */
export function labelOf(row) {
  const { title, description, tags, name } = data.items;
  return (
    title[row] ||
    (data.files[row] && name[row]) ||
    description[row] ||
    tags[row] ||
    name[row] ||
    `Row ${row + 1}`
  );
}

/** @param {Iterable<number>} rows */
export function tally(rows) {
  const counts = { given: 0, open: 0, unplaced: 0, accepted: 0, corrected: 0, rejected: 0 };
  for (const row of rows) counts[stateOf(row)]++;
  return counts;
}
