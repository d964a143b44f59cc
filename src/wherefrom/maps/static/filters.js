// Which rows are listed. A row that stops matching stays until a filter is changed, so that nothing jumps.

const SOURCE_NAMES = {
  given: "Given position", gazetteer: "Place names", terms: "Learned words", owner: "Other photos",
  track: "GPS track", pixels: "The picture", prior: "A guess", review: "Review",
};

function applyFilters() {
  const [state, source, radius] = ["state", "source", "radius"].map((name) => byId(`filter-${name}`).value);
  const [least, most] = radius.split(" ").map(Number), words = byId("filter-text").value.trim().toLowerCase();
  const texts = ["title", "description", "tags", "fields", "folder", "name"].map((name) => data.items[name]);
  const matches = (row) =>
    (!state || stateOf(row) === state) &&
    (!source || data.estimates.source[row] === source) &&
    (!radius || (circleOf(row)?.radius_km > least && circleOf(row).radius_km <= most)) &&
    (!words || [circleOf(row)?.place ?? "", ...texts.map((column) => column[row])].some((text) => text.toLowerCase().includes(words)));
  const rows = [...Array(data.count).keys()].filter(matches);
  view.groups = byId("grouping").value === "event" ? byEvent(rows) : byPlace(rows);
  list.scrollTop = 0;
  layOutLines();
  if (view.at < 0) showRows(rows);
  else revealSelected();
  redrawChosen();
}

function listSources() {
  const select = byId("filter-source"), listed = new Set([...select.options].map((option) => option.value));
  for (const source of new Set(data.estimates.source)) {
    if (source && !listed.has(source)) select.append(element("option", { value: source }, SOURCE_NAMES[source] ?? source));
  }
}

function switchGrouping() {
  byId("grouping").selectedIndex ^= 1;
  applyFilters();
}

for (const select of byId("filters").querySelectorAll("select")) select.onchange = applyFilters;
byId("filter-text").oninput = debounced(applyFilters, 150);
on("rows", listSources);
