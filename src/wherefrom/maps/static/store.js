// The rows, what is shown of them, and who is told when that changes.

const EMBEDDED = JSON.parse(byId("data").textContent);
const IS_REVIEW = document.documentElement.dataset.mode === "review";

const data = { items: null, estimates: null, files: [], decisions: new Map(), count: 0 };
// A line is {group, row}, and a group's heading has no row.
const view = { groups: [], lines: [], at: -1, alternatives: [] };

// Events: "rows" (states or positions), "lines" (grouping or filters), "selection" and "alternatives".
const events = new EventTarget();
const announce = (name) => events.dispatchEvent(new Event(name));
const on = (names, listener) => names.split(" ").forEach((name) => events.addEventListener(name, listener));

const STATE_NAMES = {
  given: "Given", open: "Unreviewed", unplaced: "Not placed", accepted: "Accepted", corrected: "Corrected", rejected: "Rejected",
};

function stateOf(row) {
  const { source, latitude, evidence } = data.estimates;
  if (data.decisions.has(row)) return data.decisions.get(row).state;
  if (source[row] === "given") return "given";
  // A standalone map has its decisions among the estimates.
  const earlier = !IS_REVIEW && /^(accepted|corrected|rejected) in review/.exec(evidence[row]);
  if (earlier) return earlier[1];
  return latitude[row] === null ? "unplaced" : "open";
}

function estimateOf(row) {
  const { latitude, longitude, radius, place } = data.estimates;
  if (latitude[row] === null) return null;
  return { latitude: latitude[row], longitude: longitude[row], radius_km: radius[row], place: place[row] };
}

// A rejected row still shows what was rejected.
function circleOf(row) {
  const decision = data.decisions.get(row);
  return decision && decision.state !== "rejected" ? decision : estimateOf(row);
}

const placeName = (circle) => circle.place ?? `${circle.latitude.toFixed(3)}, ${circle.longitude.toFixed(3)}`;
const selected = () => view.lines[view.at];
const rowsOf = (line) => (line.row === undefined ? line.group.rows : [line.row]);

function labelOf(row) {
  const { title, description, tags, name } = data.items;
  return title[row] || (data.files[row] && name[row]) || description[row] || tags[row] || name[row] || `Row ${row + 1}`;
}

function tally(rows) {
  const counts = { given: 0, open: 0, unplaced: 0, accepted: 0, corrected: 0, rejected: 0 };
  for (const row of rows) counts[stateOf(row)]++;
  return counts;
}

function select(at) {
  view.at = Math.max(Math.min(at, view.lines.length - 1), view.lines.length ? 0 : -1);
  view.alternatives = [];
  announce("selection");
}
