// The box that finds a place, and moves the selection there.

import { correct } from "./decisions.js";
import { byId, complain, debounced, element, fill, messageOf } from "./dom.js";
import { list } from "./list.js";
import { showCircle } from "./map.js";
import { get } from "./server.js";
import { placeName, rowsOf, selected, stateOf } from "./store.js";
import { distance } from "./wording.js";

export const searchBox = byId("search-text");
/** @type {{text: string, places: Place[], at: number}} */
const search = { text: "", places: [], at: 0 };

function drawFound() {
  const options = search.places.map((place, at) =>
    element(
      "p.clip",
      { role: "option", ariaSelected: at === search.at, onmousedown: () => choosePlace(place) },
      placeName(place),
      element("span.muted", {}, ` ${distance(place.radius_km)}`),
    ),
  );
  fill(
    byId("found"),
    options.length
      ? options
      : element("p.muted", {}, "No place has that name. Type it whole, or as 38.71, -9.14."),
  );
  const isOpen = !!searchBox.value.trim() && document.activeElement === searchBox;
  byId("found").hidden = !isOpen;
  searchBox.ariaExpanded = `${isOpen}`;
}

async function findPlaces() {
  const text = searchBox.value;
  try {
    const places = await get("search", { text });
    // The box may hold another text by now, or this one may have been answered already.
    if (text !== searchBox.value) return;
    if (text !== search.text) Object.assign(search, { text, places, at: 0 });
    drawFound();
  } catch (error) {
    complain(messageOf(error));
  }
}

/** @param {Place} place */
function choosePlace(place) {
  const line = selected();
  if (line && !rowsOf(line).every((row) => stateOf(row) === "given")) correct(place);
  showCircle(place);
  searchBox.value = "";
  list.focus();
}

searchBox.oninput = debounced(findPlaces, 120);
searchBox.onblur = () => (byId("found").hidden = true);
searchBox.addEventListener("keydown", async (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    event.preventDefault();
    search.at = Math.max(0, Math.min(search.at + step, search.places.length - 1));
    drawFound();
  } else if (event.key === "Enter") {
    if (search.text !== searchBox.value) await findPlaces();
    if (search.text === searchBox.value && search.places.length) choosePlace(search.places[search.at]);
  }
});
