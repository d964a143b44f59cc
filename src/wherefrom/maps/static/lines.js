// The list's lines: which there are, and which is selected.

import { announce, selected, view } from "./store.js";

/** @type {Set<string>} the groups' keys */
export const folded = new Set();

export function layOutLines() {
  const before = selected();
  view.lines = view.groups.flatMap((group) => [
    { group },
    ...(folded.has(group.key) ? [] : group.rows.map((row) => ({ group, row }))),
  ]);
  view.at = before
    ? view.lines.findIndex(
        (line) => line.row === before.row && (line.row !== undefined || line.group.key === before.group.key),
      )
    : -1;
  if (view.at < 0) view.alternatives = [];
  announce("lines");
}

/**
 * @param {Group} group
 * @param {boolean} [isFolded]
 */
export function fold(group, isFolded = !folded.has(group.key)) {
  if (isFolded) folded.add(group.key);
  else folded.delete(group.key);
  layOutLines();
  select(view.lines.findIndex((line) => line.group === group));
}

/** @param {boolean} isFolded */
export function foldSelected(isFolded) {
  const line = selected();
  if (line) fold(line.group, isFolded);
}

/** @param {number} at */
export function select(at) {
  view.at = Math.max(Math.min(at, view.lines.length - 1), view.lines.length ? 0 : -1);
  view.alternatives = [];
  announce("selection");
}

/** @param {number} row */
export function selectRow(row) {
  const group = view.groups.find((each) => each.rows.includes(row));
  if (!group) return;
  if (folded.delete(group.key)) layOutLines();
  select(view.lines.findIndex((line) => line.row === row));
}

/** @param {number} step */
export function stepToGroup(step) {
  /** @type {(line: Line, at: number) => boolean} */
  const isHeading = (line, at) => line.row === undefined && (at - view.at) * step > 0;
  const at = step > 0 ? view.lines.findIndex(isHeading) : view.lines.findLastIndex(isHeading);
  if (at >= 0) select(at);
}

/**
 * Acts on the selected row's group, from its heading.
 * @param {() => void} action
 */
export function onGroup(action) {
  const group = selected()?.group;
  if (!group) return;
  select(view.lines.findIndex((line) => line.group === group));
  action();
}
