// The map: clusters, radius circles, and the selected row's pin and alternatives.

const MOST_CIRCLES = 60;
const WIDEST_CIRCLE_KM = 800; // but the selected row's is always drawn

const map = L.map("map", { zoomControl: false, keyboard: false, minZoom: innerWidth > 1000 ? 2 : 1, maxZoom: 18, worldCopyJump: true, fadeAnimation: false }).setView([25, 10], 2);
L.control.zoom({ position: "topright" }).addTo(map);
L.control.scale({ imperial: false }).addTo(map);
map.attributionControl.setPrefix("Leaflet").addAttribution("Natural Earth, GeoNames");
map.createPane("labels").style.zIndex = 450;
new ResizeObserver(() => map.invalidateSize()).observe(byId("map"));

const marks = L.layerGroup().addTo(map), chosen = L.layerGroup().addTo(map);
let points = [];

const streets = L.tileLayer(`${EMBEDDED.tiles}/{z}/{x}/{y}.png`, {
  className: "streets", zIndex: 2, referrerPolicy: "origin",
  attribution: '© <a href="https://www.openstreetmap.org/copyright" target="_blank" rel="noreferrer">OpenStreetMap</a> contributors',
});
byId("streets").onchange = ({ target }) => {
  target.checked ? streets.addTo(map) : streets.remove();
  map.getPane("labels").hidden = target.checked;
};

// On the copy of the world that is in view.
const inView = (circle) => ({ ...circle, longitude: circle.longitude + 360 * screenOf(map).turns(mercatorX(circle.longitude)) });
const spotOf = (circle) => [circle.latitude, circle.longitude];
const kmAPixel = (latitude) => (40075 * Math.cos((latitude * Math.PI) / 180)) / screenOf(map).size;
const drawCircle = (circle, className, layer) => L.polygon(outline(circle), { className: `circle ${className}`, interactive: false, smoothFactor: 0 }).addTo(layer);

function drawMarks() {
  const screen = screenOf(map), circles = new Map();
  marks.clearLayers();
  const clusters = clustersOf(points, screen);
  for (const cluster of clusters) {
    const spot = map.unproject([cluster.x * screen.size, cluster.y * screen.size]);
    L.marker(spot, { icon: clusterIcon(cluster.points), keyboard: false }).on("click", () => openCluster(cluster.points)).addTo(marks);
    // One circle a mark, if it would show and would not cover the view.
    const { circle, state } = cluster.points.find((point) => point.circle.radius_km) ?? cluster.points[0];
    const pixels = circle.radius_km / kmAPixel(circle.latitude);
    if (pixels > 12 && pixels < 320 && circle.radius_km < WIDEST_CIRCLE_KM && circles.size < MOST_CIRCLES) circles.set(circle, state);
  }
  for (const [circle, state] of circles) drawCircle(inView(circle), state, marks);
  drawLabels(map, clusters);
}

// Zooms in, or steps through rows that no zoom would part.
function openCluster(members) {
  const bounds = boundsOf(members.map((point) => point.circle));
  if (!bounds.getNorthEast().equals(bounds.getSouthWest(), 1e-4) && map.getZoom() < map.getMaxZoom()) {
    map.setView(bounds.getCenter(), Math.max(map.getBoundsZoom(bounds, false, L.point(120, 120)), map.getZoom() + 1));
    return;
  }
  const at = members.findIndex((point) => point.row === selected()?.row);
  selectRow(members[(at + 1) % members.length].row);
}

// Round the back of the world if that is shorter, as in Fiji.
function boundsOf(circles) {
  const [usual, shifted] = [0, 360].map((turn) => L.latLngBounds(circles.map((each) => [each.latitude, each.longitude + (each.longitude < 0) * turn])));
  const width = (bounds) => bounds.getEast() - bounds.getWest();
  return width(shifted) < Math.min(width(usual) - 1, 90) ? shifted : usual;
}

function fit(bounds) {
  map.invalidateSize();
  map.fitBounds(bounds, { paddingTopLeft: [30, 64], paddingBottomRight: [30, 24], maxZoom: map.hasLayer(streets) ? 16 : 12, animate: false });
}

// The map stays where it is while it still shows the circle well.
function showCircle(circle) {
  const pixels = (circle.radius_km ?? 0) / kmAPixel(circle.latitude), size = map.getSize();
  const isClear = pixels < Math.min(size.x, size.y) / 2 && (pixels > 20 || map.getZoom() >= 12);
  if (isClear && map.getBounds().pad(-0.15).contains(spotOf(inView(circle)))) return;
  fit(L.latLngBounds(outline({ ...circle, radius_km: circle.radius_km ?? 10 })));
}

function showRows(rows) {
  const circles = plotted(rows).map((point) => point.circle);
  if (circles.length) fit(boundsOf(circles).extend(circles.length < 2 ? outline(circles[0]) : undefined));
}

function drawChosen() {
  const row = selected()?.row, circle = row !== undefined && circleOf(row);
  chosen.clearLayers();
  view.alternatives.forEach((each, at) => {
    if (circle && map.distance(spotOf(each), spotOf(circle)) < 3000) return;
    const icon = L.divIcon({ className: "", iconSize: 22, iconAnchor: [0, 26], html: element(".number", {}, `${at + 1}`) });
    L.marker(spotOf(inView(each)), { icon, title: placeName(each), keyboard: false, zIndexOffset: 900 }).on("click", () => pickAlternative(at)).addTo(chosen);
  });
  if (!circle) return;
  const state = stateOf(row), icon = L.divIcon({ className: "", iconSize: 28, iconAnchor: [14, 34], html: element(`.pin.${state}`) });
  if (circle.radius_km) drawCircle(inView(circle), `chosen ${state}`, chosen);
  const pin = L.marker(spotOf(inView(circle)), { icon, draggable: IS_REVIEW && state !== "given", autoPan: true, keyboard: false, zIndexOffset: 1000 });
  pin.on("dragstart", () => (isDragging = true)).on("dragend", () => {
    isDragging = false;
    moveTo(pin.getLatLng());
  });
  pin.addTo(chosen);
}

let isDragging = false;
const redrawChosen = () => isDragging || drawChosen();

map.on("moveend", drawMarks);
on("rows lines", () => {
  points = plotted(view.groups.flatMap((group) => group.rows));
  drawMarks();
});
on("selection", () => {
  const line = selected();
  if (line?.row === undefined) line && showRows(line.group.rows);
  else if (circleOf(line.row)) showCircle(circleOf(line.row));
});
on("rows selection alternatives", redrawChosen);
