// The card for the selected row or group, and the count in the header.

import { accept, pickAlternative, reject, reset } from "./decisions.js";
import { byId, element, fill } from "./dom.js";
import { placesOf, summaryOf } from "./groups.js";
import { badge, picture, THUMBNAIL_DELAY } from "./list.js";
import { startMoving } from "./pin.js";
import { reasonsOf } from "./reasons.js";
import {
  circleOf,
  confidenceOf,
  data,
  estimateOf,
  IS_REVIEW,
  labelOf,
  on,
  placeName,
  radiusOf,
  STATE_NAMES,
  selected,
  stateOf,
  tally,
  view,
} from "./store.js";
import { distance, moment, number, percent } from "./wording.js";

function drawDetail() {
  const line = selected();
  byId("detail").hidden = !line;
  if (line) fill(byId("detail"), line.row === undefined ? groupDetail(line.group) : rowDetail(line.row));
}

let shownPicture = { row: -1, frame: element("button") };

/** @param {number} row */
function rowDetail(row) {
  const { description, tags, taken } = data.items,
    circle = circleOf(row),
    state = stateOf(row);
  if (data.files[row] && shownPicture.row !== row) {
    const frame = element("button.thumb", { ariaLabel: "Enlarge", onclick: enlarge });
    setTimeout(() => frame.isConnected && fill(frame, picture(row, "large")), THUMBNAIL_DELAY);
    shownPicture = { row, frame };
  }
  const about = new Set([labelOf(row), moment(taken[row]), tags[row], description[row]].filter(Boolean));
  const options = view.alternatives.map((each, at) =>
    element(
      "button",
      {
        onclick: () => pickAlternative(at),
        title: `${placeName(each)}, within ${distance(each.place_radius_km)}`,
      },
      element("kbd", {}, `${at + 1}`),
      element("span.clip", {}, placeName(each)),
      element("span.muted", {}, percent(each.confidence)),
    ),
  );
  return [
    data.files[row] && shownPicture.frame,
    element(
      ".words",
      {},
      element(
        ".top",
        {},
        element("h2.clip", {}, circle ? placeName(circle) : "Not placed"),
        circle && badge(row),
        circle?.radius_km && state !== "rejected" && element("span.muted.wide", {}, STATE_NAMES[state]),
      ),
      element(
        ".story",
        {},
        element("p", {}, reasonsOf(row)),
        element("p.muted", {}, [...about].join(" · ")),
        howSure(row),
      ),
      options.length && element(".options", {}, options),
      actions([row], ""),
    ),
  ];
}

/** @param {number} row */
function howSure(row) {
  const [confidence, near, radius] = [confidenceOf(row), circleOf(row)?.radius_km, radiusOf(row)];
  if (confidence === null || !near || !radius) return null;
  const wider = radius > near ? `; 9 times in 10, within ${distance(radius)}` : "";
  return element("p.muted", {}, `${percent(confidence)} sure to be within ${distance(near)}${wider}`);
}

/** @param {Group} group */
function groupDetail(group) {
  const radii = group.rows
    .filter((row) => stateOf(row) === "open")
    .map((row) => circleOf(row)?.radius_km ?? 0)
    .filter(Boolean)
    .sort((a, b) => a - b);
  const range = [...new Set([radii[0], radii[radii.length - 1]].filter(Boolean).map(distance))].join(" to ");
  return element(
    ".words",
    {},
    element(".top", {}, element("h2.clip", {}, placesOf(group) || group.name)),
    element(
      ".story",
      {},
      element("p", {}, byId("grouping").value === "event" && `${group.name} · `, summaryOf(group)),
      range && element("p.muted", {}, `Radius of the estimates: ${range}`),
    ),
    actions(group.rows, " all"),
  );
}

/**
 * @param {number[]} rows
 * @param {string} extent
 */
function actions(rows, extent) {
  const counts = tally(rows),
    isOne = !extent;
  if (!IS_REVIEW || counts.given === rows.length) return null;
  /** @type {(className: string, label: string, key: string, onclick: () => void, isPossible: unknown) => HTMLElement} */
  const button = (className, label, key, onclick, isPossible) =>
    element(
      `button${className}`,
      { onclick: () => onclick(), disabled: !isPossible },
      label,
      element("kbd", {}, key),
    );
  return element(
    ".actions",
    {},
    button(
      ".primary",
      `Accept${extent}`,
      "A",
      accept,
      counts.open || (isOne && counts.rejected && estimateOf(rows[0])),
    ),
    button("", `Reject${extent}`, "R", reject, isOne ? !counts.rejected : counts.open),
    button("", `Move${extent}`, "M", startMoving, true),
    button("", "Reset", "U", reset, counts.accepted + counts.corrected + counts.rejected),
  );
}

export function enlarge() {
  const row = selected()?.row;
  if (row === undefined || !data.files[row]) return;
  fill(byId("enlarged"), picture(row, "large"));
  byId("enlarged").showModal();
}

function drawProgress() {
  const { given, open, unplaced } = tally(Array(data.count).keys()),
    decided = data.count - given - open - unplaced;
  const parts = IS_REVIEW
    ? [`${number(decided)} of ${number(decided + open)} reviewed`]
    : [`${number(given)} given`, `${number(data.count - given - unplaced)} estimated`];
  byId("progress-text").textContent = [
    ...parts,
    ...(unplaced ? [`${number(unplaced)} not placed`] : []),
  ].join(" · ");
  byId("progress-bar").style.setProperty("--done", percent(decided / (decided + open || 1)));
}

on("rows lines selection alternatives", drawDetail);
on("rows", drawProgress);
