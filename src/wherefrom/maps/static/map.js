// The map: its clusters and radius circles, and which part of it is shown.

import { drawLabels } from "./basemap.js";
import { clusterIcon, clustersOf, plotted } from "./clusters.js";
import { byId } from "./dom.js";
import { boundsOf, mercatorX, outline, screenOf } from "./geometry.js";
import { selectRow } from "./lines.js";
import { circleOf, EMBEDDED, on, selected, view } from "./store.js";

const MOST_CIRCLES = 60;
const WIDEST_CIRCLE_KM = 800; // but the selected row's is always drawn

export const map = L.map("map", {
  zoomControl: false,
  keyboard: false,
  minZoom: innerWidth > 1000 ? 2 : 1,
  maxZoom: 18,
  worldCopyJump: true,
  fadeAnimation: false,
}).setView([25, 10], 2);
L.control.zoom({ position: "topright" }).addTo(map);
L.control.scale({ imperial: false }).addTo(map);
map.attributionControl.setPrefix("Leaflet").addAttribution("Natural Earth, GeoNames");
const labelPane = map.createPane("labels");
labelPane.style.zIndex = "450";
new ResizeObserver(() => map.invalidateSize()).observe(byId("map"));

const marks = L.layerGroup().addTo(map);
/** @type {Point[]} */
let points = [];

const streets = L.tileLayer(`${EMBEDDED.tiles}/{z}/{x}/{y}.png`, {
  className: "streets",
  zIndex: 2,
  referrerPolicy: "origin",
  attribution:
    '© <a href="https://www.openstreetmap.org/copyright" target="_blank" rel="noreferrer">OpenStreetMap</a> contributors',
});
byId("streets").onchange = () => {
  const { checked } = byId("streets");
  if (checked) streets.addTo(map);
  else streets.remove();
  labelPane.hidden = checked;
};

/**
 * On the copy of the world that is in view.
 * @param {Circle} circle
 */
export const inView = (circle) => ({
  ...circle,
  longitude: circle.longitude + 360 * screenOf(map).turns(mercatorX(circle.longitude)),
});
/** @param {Circle} circle */
export const spotOf = (circle) => L.latLng(circle.latitude, circle.longitude);
/** @param {number} latitude */
export const kmAPixel = (latitude) => (40075 * Math.cos((latitude * Math.PI) / 180)) / screenOf(map).size;
/**
 * @param {Circle} circle
 * @param {string} className
 * @param {L.LayerGroup} layer
 */
export const drawCircle = (circle, className, layer) =>
  L.polygon(outline(circle), { className: `circle ${className}`, interactive: false, smoothFactor: 0 }).addTo(
    layer,
  );

export function drawMarks() {
  const screen = screenOf(map),
    circles = new Map();
  marks.clearLayers();
  const clusters = clustersOf(points, screen);
  for (const cluster of clusters) {
    const spot = map.unproject([cluster.x * screen.size, cluster.y * screen.size]);
    L.marker(spot, { icon: clusterIcon(cluster.points), keyboard: false })
      .on("click", () => openCluster(cluster.points))
      .addTo(marks);
    // One circle a mark, if it would show and would not cover the view.
    const { circle, state } = cluster.points.find((point) => point.circle.radius_km) ?? cluster.points[0];
    const km = circle.radius_km ?? 0,
      pixels = km / kmAPixel(circle.latitude);
    if (pixels > 12 && pixels < 320 && km < WIDEST_CIRCLE_KM && circles.size < MOST_CIRCLES)
      circles.set(circle, state);
  }
  for (const [circle, state] of circles) drawCircle(inView(circle), state, marks);
  drawLabels(map, clusters);
}

/**
 * Zooms in, or steps through rows that no zoom would part.
 * @param {Point[]} members
 */
function openCluster(members) {
  const bounds = boundsOf(members.map((point) => point.circle));
  if (!bounds.getNorthEast().equals(bounds.getSouthWest(), 1e-4) && map.getZoom() < map.getMaxZoom()) {
    map.setView(
      bounds.getCenter(),
      Math.max(map.getBoundsZoom(bounds, false, L.point(120, 120)), map.getZoom() + 1),
    );
    return;
  }
  const at = members.findIndex((point) => point.row === selected()?.row);
  selectRow(members[(at + 1) % members.length].row);
}

/** @param {L.LatLngBounds} bounds */
function fit(bounds) {
  map.invalidateSize();
  map.fitBounds(bounds, {
    paddingTopLeft: [30, 64],
    paddingBottomRight: [30, 24],
    maxZoom: map.hasLayer(streets) ? 16 : 12,
    animate: false,
  });
}

/**
 * The map stays where it is while it still shows the circle well.
 * @param {Circle} circle
 */
export function showCircle(circle) {
  const pixels = (circle.radius_km ?? 0) / kmAPixel(circle.latitude),
    size = map.getSize();
  const isClear = pixels < Math.min(size.x, size.y) / 2 && (pixels > 20 || map.getZoom() >= 12);
  if (
    isClear &&
    map
      .getBounds()
      .pad(-0.15)
      .contains(spotOf(inView(circle)))
  )
    return;
  fit(L.latLngBounds(outline({ ...circle, radius_km: circle.radius_km ?? 10 })));
}

/** @param {number[]} rows */
export function showRows(rows) {
  const circles = plotted(rows).map((point) => point.circle);
  if (circles.length)
    fit(
      circles.length > 1 ? boundsOf(circles) : boundsOf(circles).extend(L.latLngBounds(outline(circles[0]))),
    );
}

map.on("moveend", drawMarks);
on("rows lines", () => {
  points = plotted(view.groups.flatMap((group) => group.rows));
  drawMarks();
});
on("selection", () => {
  const line = selected();
  if (!line) return;
  if (line.row === undefined) return showRows(line.group.rows);
  const circle = circleOf(line.row);
  if (circle) showCircle(circle);
});
