// Rows into events or places.

import { circleOf, data, IS_REVIEW, placeName, stateOf, tally } from "./store.js";
import { counted, DAY, number } from "./wording.js";

const EVENT_GAP_SECONDS = 8 * 3600;

/** @param {number[]} rows */
export function byEvent(rows) {
  const { taken, owner, folder } = data.items;
  const time = /** @type {number[]} */ (taken); // for the dated rows
  /** @type {number[][]} */
  const groups = [];
  let last;
  for (const row of rows
    .filter((row) => taken[row] !== null)
    .sort((a, b) => owner[a] - owner[b] || time[a] - time[b])) {
    if (last === undefined || owner[row] !== owner[last] || time[row] - time[last] > EVENT_GAP_SECONDS)
      groups.push([]);
    groups[groups.length - 1].push(row);
    last = row;
  }
  const dated = groups
    .sort((a, b) => time[a[0]] - time[b[0]])
    .map((rows) => ({
      key: `event ${rows[0]}`,
      name: DAY.formatRange(time[rows[0]] * 1000, time[rows[rows.length - 1]] * 1000),
      rows,
    }));
  const undated = groupedBy(
    rows.filter((row) => taken[row] === null),
    (row) => folder[row] || "No date",
  );
  return [...dated, ...undated];
}

/**
 * The largest first, and what has no place last.
 * @param {number[]} rows
 */
export function byPlace(rows) {
  const groups = groupedBy(rows, (row) =>
    circleOf(row) ? (circleOf(row)?.place ?? "Far from any town") : "Not placed",
  );
  /** @param {Group} group */
  const size = (group) => (group.name === "Not placed" ? 0 : group.rows.length);
  return groups.sort((a, b) => size(b) - size(a));
}

/**
 * @param {number[]} rows
 * @param {(row: number) => string} nameOf
 */
function groupedBy(rows, nameOf) {
  return [...Map.groupBy(rows, nameOf)].map(([name, rows]) => ({ key: name, name, rows }));
}

/**
 * Such as "Lisbon, Portugal +2".
 * @param {Group} group
 */
export function placesOf(group) {
  const placed = group.rows.filter((row) => stateOf(row) !== "rejected" && circleOf(row));
  const places = groupedBy(placed, (row) => placeName(/** @type {Circle} */ (circleOf(row)))).sort(
    (a, b) => b.rows.length - a.rows.length,
  );
  if (!places.length) return "";
  return places[0].name + (places.length > 1 ? ` +${number(places.length - 1)}` : "");
}

/** @param {Group} group */
export function summaryOf(group) {
  const { open, unplaced } = tally(group.rows);
  const parts = [
    counted(group.rows.length, "item"),
    open && `${number(open)} ${IS_REVIEW ? "to review" : "estimated"}`,
    unplaced && `${number(unplaced)} not placed`,
  ];
  return parts.filter(Boolean).join(" · ");
}
