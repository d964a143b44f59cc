// Loading the rows first, and the land under them after.

async function start() {
  document.title = `${EMBEDDED.title} · wherefrom`;
  byId("title").textContent = EMBEDDED.title;
  const { items, estimates, files = [], decisions = {} } = IS_REVIEW ? await get("items") : EMBEDDED;
  Object.assign(data, { items, estimates, files, count: estimates.latitude.length });
  for (const [row, decision] of Object.entries(decisions)) data.decisions.set(+row, decision);
  byId("open-write").hidden = !files.includes(1);
  // Events need times of day and an owner's run of photos.
  const timed = items.taken.filter((taken, row) => taken % 86400 && (files[row] || items.owner[row]));
  const owners = new Set(items.owner).size;
  byId("grouping").value = timed.length > Math.max(data.count / 2, 3 * owners) ? "event" : "place";
  announce("rows");
  applyFilters();
  list.focus();
  addBasemap(map, IS_REVIEW ? await get("basemap") : EMBEDDED.basemap);
  drawMarks();
}

start().catch((error) => toast(error.message, true));
