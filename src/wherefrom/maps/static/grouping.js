// Rows into events or places.

const EVENT_GAP_SECONDS = 8 * 3600;

function byEvent(rows) {
  const { taken, owner, folder } = data.items;
  const groups = [];
  let last;
  for (const row of rows.filter((row) => taken[row] !== null).sort((a, b) => owner[a] - owner[b] || taken[a] - taken[b])) {
    if (last === undefined || owner[row] !== owner[last] || taken[row] - taken[last] > EVENT_GAP_SECONDS) groups.push([]);
    groups.at(-1).push((last = row));
  }
  const dated = groups.sort((a, b) => taken[a[0]] - taken[b[0]]).map((rows) => ({
    key: `event ${rows[0]}`,
    name: DAY.formatRange(taken[rows[0]] * 1000, taken[rows.at(-1)] * 1000),
    rows,
  }));
  const undated = gathered(rows.filter((row) => taken[row] === null), (row) => folder[row] || "No date");
  return [...dated, ...undated];
}

// The largest first, and what has no place last.
function byPlace(rows) {
  const groups = gathered(rows, (row) => (circleOf(row) ? circleOf(row).place ?? "Far from any town" : "Not placed"));
  const size = (group) => (group.name === "Not placed" ? 0 : group.rows.length);
  return groups.sort((a, b) => size(b) - size(a));
}

function gathered(rows, nameOf) {
  return [...Map.groupBy(rows, nameOf)].map(([name, rows]) => ({ key: name, name, rows }));
}

// Such as "Lisbon, Portugal +2".
function placesOf(group) {
  const placed = group.rows.filter((row) => stateOf(row) !== "rejected" && circleOf(row));
  const places = gathered(placed, (row) => placeName(circleOf(row))).sort((a, b) => b.rows.length - a.rows.length);
  if (!places.length) return "";
  return places[0].name + (places.length > 1 ? ` +${number(places.length - 1)}` : "");
}

function summaryOf(group) {
  const { open, unplaced } = tally(group.rows);
  const parts = [counted(group.rows.length, "item"), open && `${number(open)} ${IS_REVIEW ? "to review" : "estimated"}`, unplaced && `${number(unplaced)} not placed`];
  return parts.filter(Boolean).join(" · ");
}
