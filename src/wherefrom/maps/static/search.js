// The box that finds a place, and moves the selection there.

const searchBox = byId("search-text");
const search = { text: "", places: [], at: 0 };

function drawFound() {
  const options = search.places.map((place, at) =>
    element("p.clip", { role: "option", ariaSelected: at === search.at, onmousedown: () => choosePlace(place) },
      placeName(place), element("span.muted", {}, ` ${distance(place.radius_km)}`)));
  fill(byId("found"), options.length ? options : element("p.muted", {}, "No place has that name. Type it whole, or as 38.71, -9.14."));
  searchBox.ariaExpanded = !(byId("found").hidden = !searchBox.value.trim() || document.activeElement !== searchBox);
}

const findPlaces = latest(
  async (text = searchBox.value) => ({ text, places: await get("search", { text }), at: 0 }),
  (found) => {
    Object.assign(search, found);
    drawFound();
  },
  complain,
);

function choosePlace(place) {
  const line = selected();
  if (line && !rowsOf(line).every((row) => stateOf(row) === "given")) correct(place);
  showCircle(place);
  searchBox.value = "";
  list.focus();
}

searchBox.oninput = debounced(findPlaces, 120);
searchBox.onblur = () => (byId("found").hidden = true);
searchBox.onkeydown = async (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    event.preventDefault();
    search.at = Math.max(0, Math.min(search.at + step, search.places.length - 1));
    drawFound();
  } else if (event.key === "Enter") {
    if (search.text !== searchBox.value) await findPlaces();
    if (search.text === searchBox.value && search.places.length) choosePlace(search.places[search.at]);
  }
};
