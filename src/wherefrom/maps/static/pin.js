// The selected row's pin and alternatives, and moving it by a drag, a click or the arrow keys.

import { correct, pickAlternative } from "./decisions.js";
import { byId, element } from "./dom.js";
import { list } from "./list.js";
import { drawCircle, inView, kmAPixel, map, spotOf } from "./map.js";
import { get } from "./server.js";
import { circleOf, IS_REVIEW, on, placeName, rowsOf, selected, stateOf, view } from "./store.js";

const AIM_PIXELS = 10; // how exactly a spot can be picked, which gives its radius
const PAN_PIXELS = 40;

const chosen = L.layerGroup().addTo(map);
let isDragging = false;

function drawChosen() {
  const row = selected()?.row,
    circle = row !== undefined && circleOf(row);
  chosen.clearLayers();
  view.alternatives.forEach((each, at) => {
    if (circle && map.distance(spotOf(each), spotOf(circle)) < 3000) return;
    const icon = L.divIcon({
      className: "",
      iconSize: [22, 22],
      iconAnchor: [0, 26],
      html: element(".number", {}, `${at + 1}`),
    });
    L.marker(spotOf(inView(each)), { icon, title: placeName(each), keyboard: false, zIndexOffset: 900 })
      .on("click", () => pickAlternative(at))
      .addTo(chosen);
  });
  if (row === undefined || !circle) return;
  const state = stateOf(row),
    icon = L.divIcon({
      className: "",
      iconSize: [28, 28],
      iconAnchor: [14, 34],
      html: element(`.pin.${state}`),
    });
  if (circle.radius_km) drawCircle(inView(circle), `chosen ${state}`, chosen);
  const pin = L.marker(spotOf(inView(circle)), {
    icon,
    draggable: IS_REVIEW && state !== "given",
    autoPan: true,
    keyboard: false,
    zIndexOffset: 1000,
  });
  pin
    .on("dragstart", () => (isDragging = true))
    .on("dragend", () => {
      isDragging = false;
      moveTo(pin.getLatLng());
    });
  pin.addTo(chosen);
}

export const redrawChosen = () => isDragging || drawChosen();

export const isMoving = () => !byId("crosshair").hidden;
const stopMoving = () => (byId("crosshair").hidden = true);

export function startMoving() {
  const line = selected();
  if (!line || rowsOf(line).every((row) => stateOf(row) === "given")) return;
  byId("crosshair").hidden = false;
  const circle = line.row !== undefined && circleOf(line.row);
  if (circle) map.panTo(spotOf(inView(circle)), { animate: false });
  list.focus();
}

/** @param {L.LatLng} spot */
async function moveTo(spot) {
  const { lat, lng } = spot.wrap(),
    line = selected(),
    latitude = Math.max(-90, Math.min(90, lat));
  const radius_km = Math.max(+(AIM_PIXELS * kmAPixel(latitude)).toPrecision(1), 0.01);
  const circle = { latitude: +latitude.toFixed(5), longitude: +lng.toFixed(5), radius_km };
  stopMoving();
  correct({ ...circle, place: await get("name", circle).catch(() => null) }, line);
  drawChosen();
}

/**
 * Returns whether the key was for moving.
 * @param {KeyboardEvent} event
 */
export function moveByKey({ key, shiftKey }) {
  const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[key];
  if (step)
    map.panBy(L.point(step[0], step[1]).multiplyBy(shiftKey ? PAN_PIXELS / 8 : PAN_PIXELS), {
      animate: false,
    });
  else if (key === "Enter") moveTo(map.getCenter());
  else if (key === "Escape") stopMoving();
  else return false;
  return true;
}

map.on("click", ({ latlng }) => isMoving() && moveTo(latlng));
on("rows selection alternatives", redrawChosen);
on("selection lines", stopMoving);
