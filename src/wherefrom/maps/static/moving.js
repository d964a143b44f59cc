// Placing by hand: with the pin, a click, or the arrow keys.

const AIM_PIXELS = 10; // how exactly a spot can be picked, which gives its radius
const PAN_PIXELS = 40;

const isMoving = () => !byId("crosshair").hidden;
const stopMoving = () => (byId("crosshair").hidden = true);

function startMoving() {
  const line = selected();
  if (!line || rowsOf(line).every((row) => stateOf(row) === "given")) return;
  byId("crosshair").hidden = false;
  if (line.row !== undefined && circleOf(line.row)) map.panTo(spotOf(inView(circleOf(line.row))), { animate: false });
  list.focus();
}

async function moveTo(spot) {
  const { lat, lng } = spot.wrap(), line = selected(), latitude = Math.max(-90, Math.min(90, lat));
  const radius_km = Math.max(+(AIM_PIXELS * kmAPixel(latitude)).toPrecision(1), 0.01);
  const circle = { latitude: +latitude.toFixed(5), longitude: +lng.toFixed(5), radius_km };
  stopMoving();
  correct({ ...circle, place: await get("name", circle).catch(() => null) }, line);
  drawChosen();
}

// Returns whether the key was for moving.
function moveByKey({ key, shiftKey }) {
  const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[key];
  if (step) map.panBy(L.point(step).multiplyBy(shiftKey ? PAN_PIXELS / 8 : PAN_PIXELS), { animate: false });
  else if (key === "Enter") moveTo(map.getCenter());
  else if (key === "Escape") stopMoving();
  else return false;
  return true;
}

map.on("click", ({ latlng }) => isMoving() && moveTo(latlng));
on("selection lines", stopMoving);
