// Which rows are listed. A row that stops matching stays until a filter is changed, so that nothing jumps.

import { byId, debounced, element } from "./dom.js";
import { byEvent, byPlace } from "./groups.js";
import { layOutLines } from "./lines.js";
import { list, revealSelected } from "./list.js";
import { showRows } from "./map.js";
import { redrawChosen } from "./pin.js";
import { circleOf, data, on, radiusOf, stateOf, view } from "./store.js";

/** @type {Record<string, string>} */
const SOURCE_NAMES = {
  given: "Given position",
  gazetteer: "Place names",
  terms: "Learned words",
  owner: "Other photos",
  track: "GPS track",
  pixels: "The picture",
  prior: "A guess",
  review: "Review",
};

export function applyFilters() {
  const [state, source, radius] = [
    byId("filter-state").value,
    byId("filter-source").value,
    byId("filter-radius").value,
  ];
  const [least, most] = radius.split(" ").map(Number),
    words = byId("filter-text").value.trim().toLowerCase();
  const { title, description, tags, fields, folder, name } = data.items;
  const texts = [title, description, tags, fields, folder, name];
  /** @param {number | null | undefined} km */
  const isInRange = (km) => !!km && km > least && km <= most;
  /** @param {number} row */
  const matches = (row) =>
    (!state || stateOf(row) === state) &&
    (!source || data.estimates.source[row] === source) &&
    (!radius || isInRange(radiusOf(row))) &&
    (!words ||
      [circleOf(row)?.place ?? "", ...texts.map((column) => column[row])].some((text) =>
        text.toLowerCase().includes(words),
      ));
  const rows = [...Array(data.count).keys()].filter(matches);
  view.groups = byId("grouping").value === "event" ? byEvent(rows) : byPlace(rows);
  list.scrollTop = 0;
  layOutLines();
  if (view.at < 0) showRows(rows);
  else revealSelected();
  redrawChosen();
}

function listSources() {
  const menu = byId("filter-source"),
    listed = new Set([...menu.options].map((option) => option.value));
  for (const source of new Set(data.estimates.source)) {
    if (source && !listed.has(source))
      menu.append(element("option", { value: source }, SOURCE_NAMES[source] ?? source));
  }
}

export function switchGrouping() {
  byId("grouping").selectedIndex ^= 1;
  applyFilters();
}

for (const menu of byId("filters").querySelectorAll("select")) menu.onchange = applyFilters;
byId("filter-text").oninput = debounced(applyFilters, 150);
on("rows", listSources);
