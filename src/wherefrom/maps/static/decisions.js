// Accepting, rejecting and correcting. The page changes at once, and changes back if saving fails.

import { complain, debounced, messageOf, toast } from "./dom.js";
import { folded, select, selectRow } from "./lines.js";
import { showCircle } from "./map.js";
import { get, post } from "./server.js";
import { announce, data, estimateOf, IS_REVIEW, on, rowsOf, selected, stateOf, view } from "./store.js";
import { counted } from "./wording.js";

const UPDATE_DELAY = 700;

/** @type {{line: Line, changes: Changes, before: Changes}[]} */
const steps = [];
/** @type {Promise<unknown>} */
let saving = Promise.resolve();
let unsaved = 0;

/** Settles once every decision so far has been saved, or has failed. */
export const whenSaved = () => saving;

/** @param {Changes} changes */
function remember(changes) {
  for (const [row, decision] of changes) {
    if (decision) data.decisions.set(row, decision);
    else data.decisions.delete(row);
  }
  announce("rows");
}

/**
 * `changes` maps rows to decisions, or to null. Returns what they replaced.
 * @param {Changes} changes
 */
function save(changes) {
  const before = new Map([...changes.keys()].map((row) => [row, data.decisions.get(row) ?? null]));
  const body = JSON.stringify([...changes].map(([row, decision]) => ({ row, state: null, ...decision })));
  remember(changes);
  unsaved++;
  saving = saving
    .then(() => post("decisions", {}, body))
    .then(updateSoon, (error) => {
      remember(before);
      complain(`Not saved. ${error.message}`);
    })
    .finally(() => unsaved--);
  return before;
}

/**
 * @param {Line} line
 * @param {number[]} rows
 * @param {(row: number) => Decision | null} decisionFor
 */
function decide(line, rows, decisionFor) {
  if (!rows.length) return false;
  const changes = new Map(rows.map((row) => [row, decisionFor(row)]));
  steps.push({ line, changes, before: save(changes) });
  return true;
}

/**
 * A group's action leaves alone what was decided before.
 * @param {Line} line
 * @param {State[]} statesInGroup
 */
function targets(line, statesInGroup) {
  return rowsOf(line).filter((row) =>
    line.row === undefined ? statesInGroup.includes(stateOf(row)) : stateOf(row) !== "given",
  );
}

export function accept() {
  const line = selected();
  if (!line) return;
  const rows = targets(line, ["open"]).filter(
    (row) => estimateOf(row) && ["open", "rejected"].includes(stateOf(row)),
  );
  decide(line, rows, (row) => {
    const estimate = estimateOf(row);
    return estimate && { state: "accepted", ...estimate, evidence: data.estimates.evidence[row] };
  });
  selectNextOpen(line);
}

export function reject() {
  const line = selected();
  if (!line) return;
  decide(line, targets(line, ["open"]), () => ({ state: "rejected" }));
  selectNextOpen(line);
}

export function reset() {
  const line = selected();
  if (line)
    decide(
      line,
      rowsOf(line).filter((row) => data.decisions.has(row)),
      () => null,
    );
}

/**
 * Moving a group again moves the same rows.
 * @param {Circle} circle
 * @param {Line} [line]
 */
export function correct({ latitude, longitude, radius_km, place }, line = selected()) {
  if (!line) return false;
  const last = steps.at(-1),
    isAgain = last?.line === line && [...last.changes.values()][0]?.state === "corrected";
  const rows = isAgain ? [...last.changes.keys()] : targets(line, ["open", "unplaced"]);
  const isDone = decide(line, rows, () => ({ state: "corrected", latitude, longitude, radius_km, place }));
  if (!isDone) toast("Nothing here is left to place. Reset it first.");
  return isDone;
}

/** @param {number} at */
export function pickAlternative(at) {
  const option = view.alternatives[at];
  const circle = option && { ...option, radius_km: option.place_radius_km };
  if (circle && correct(circle)) showCircle(circle);
}

/**
 * To the next row, or from a group to the next group, that has something to review.
 * @param {Line} current
 */
function selectNextOpen(current) {
  const isGroup = current.row === undefined;
  /** @param {Line} line */
  const isWaiting = (line) =>
    (line.row === undefined ? isGroup || folded.has(line.group.key) : !isGroup) &&
    rowsOf(line).some((row) => stateOf(row) === "open");
  const next = view.lines.findIndex((line, at) => at > view.at && isWaiting(line));
  if (next >= 0) select(next);
}

export function takeBack() {
  const step = steps.pop();
  if (!step) return toast("There is nothing to take back.");
  save(step.before);
  const at = view.lines.indexOf(step.line);
  if (at >= 0) select(at);
  else selectRow([...step.changes.keys()][0]);
}

// Decisions are evidence for the other rows, so those are placed again: one round at a time.
let isUpdating = false;
const updateSoon = debounced(async () => {
  if (isUpdating) return updateSoon();
  isUpdating = true;
  try {
    const before = data.estimates;
    /** @type {Estimates} */
    const after = await post("update");
    const moved = after.latitude.filter(
      (latitude, row) =>
        !data.decisions.has(row) &&
        (latitude !== before.latitude[row] || after.longitude[row] !== before.longitude[row]),
    );
    data.estimates = after;
    announce("rows");
    if (moved.length) toast(`${counted(moved.length, "other estimate")} changed to follow your decisions.`);
  } catch (error) {
    complain(messageOf(error));
  }
  isUpdating = false;
}, UPDATE_DELAY);

on("selection", async () => {
  const line = selected();
  if (!IS_REVIEW || line?.row === undefined || stateOf(line.row) === "given") return;
  const alternatives = await get(`alternatives/${line.row}`).catch(() => []);
  if (line !== selected()) return;
  // A lone option is the estimate itself.
  view.alternatives = alternatives.length > 1 || !estimateOf(line.row) ? alternatives : [];
  announce("alternatives");
});
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
