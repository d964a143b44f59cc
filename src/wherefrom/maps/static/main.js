// The entry point. It loads the rows first, and the land under them after.

import { addBasemap } from "./basemap.js";
import { byId, complain } from "./dom.js";
import { applyFilters } from "./filters.js";
import { list } from "./list.js";
import { drawMarks, map } from "./map.js";
import { get } from "./server.js";
import { announce, data, EMBEDDED, IS_REVIEW } from "./store.js";

import "./keys.js";

async function start() {
  document.title = `${EMBEDDED.title} · wherefrom`;
  byId("title").textContent = EMBEDDED.title;
  /** @type {Listing} */
  const { items, estimates, files = [], decisions = {} } = IS_REVIEW ? await get("items") : EMBEDDED;
  Object.assign(data, { items, estimates, files, count: estimates.latitude.length });
  for (const [row, decision] of Object.entries(decisions)) data.decisions.set(+row, decision);
  byId("open-write").hidden = !files.includes(1);
  // Events need times of day and an owner's run of photos.
  const timed = items.taken.filter((taken, row) => (taken ?? 0) % 86400 && (files[row] || items.owner[row]));
  const owners = new Set(items.owner).size;
  byId("grouping").value = timed.length > Math.max(data.count / 2, 3 * owners) ? "event" : "place";
  announce("rows");
  applyFilters();
  list.focus();
  addBasemap(map, IS_REVIEW ? await get("basemap") : EMBEDDED.basemap);
  drawMarks();
}

start().catch((error) => complain(error.message));
