// Land, borders and labels, drawn here so that no map server is needed.

import { element } from "./dom.js";
import { mercatorX, mercatorY, screenOf } from "./geometry.js";

const MOST_LABELS = 70;
const SIGHTS_FROM_ZOOM = 10;

const labels = L.layerGroup();
/** @type {(Labels & {className: string, x: number[], y: number[]})[]} */
let labelKinds = [];

/**
 * @param {L.Map} map
 * @param {Basemap} basemap
 */
export function addBasemap(map, basemap) {
  const land = new Land(basemap.rings.map((steps) => projected(steps, basemap.steps))).addTo(map);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => land.redraw());
  labels.addTo(map);
  labelKinds = Object.entries({ town: basemap.towns, "town sight": basemap.sights }).map(
    ([className, places]) => ({
      className,
      ...places,
      x: places.longitude.map(mercatorX),
      y: places.latitude.map(mercatorY),
    }),
  );
}

/**
 * @param {number[]} steps
 * @param {number} perDegree
 */
function projected(steps, perDegree) {
  const ring = { points: new Float64Array(steps.length), left: 1, right: 0, top: 1, bottom: 0 };
  for (let at = 0, east = 0, north = 0; at < steps.length; at += 2) {
    east += steps[at];
    north += steps[at + 1];
    const x = mercatorX(east / perDegree),
      y = mercatorY(north / perDegree);
    ring.points[at] = x;
    ring.points[at + 1] = y;
    ring.left = Math.min(ring.left, x);
    ring.right = Math.max(ring.right, x);
    ring.top = Math.min(ring.top, y);
    ring.bottom = Math.max(ring.bottom, y);
  }
  return ring;
}

class Land extends L.GridLayer {
  /** @param {ReturnType<typeof projected>[]} rings */
  constructor(rings) {
    super({ zIndex: 1 });
    this.rings = rings;
  }

  /** @param {L.Coords} tile */
  createTile({ x, y, z }) {
    const side = Math.round(256 * devicePixelRatio),
      tiles = 2 ** z,
      path = new Path2D();
    for (const { points, left, right, top, bottom } of this.rings) {
      if (right * tiles < x || left * tiles > x + 1 || bottom * tiles < y || top * tiles > y + 1) continue;
      if ((right - left + bottom - top) * tiles * side < 1.5) continue;
      /** @type {L.Point[]} */
      const scaled = [];
      for (let at = 0; at < points.length; at += 2) {
        const across = (points[at] * tiles - x) * side,
          down = (points[at + 1] * tiles - y) * side,
          last = scaled.at(-1);
        if (!last || Math.abs(across - last.x) + Math.abs(down - last.y) > 1)
          scaled.push(L.point(across, down));
      }
      const clipped = L.PolyUtil.clipPolygon(scaled, L.bounds([-4, -4], [side + 4, side + 4]));
      for (const [at, point] of clipped.entries()) path[at ? "lineTo" : "moveTo"](point.x, point.y);
      path.closePath();
    }
    const canvas = Object.assign(document.createElement("canvas"), { width: side, height: side });
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const style = getComputedStyle(document.documentElement);
    Object.assign(pen, {
      fillStyle: style.getPropertyValue("--land"),
      strokeStyle: style.getPropertyValue("--border"),
      lineWidth: 0.7 * devicePixelRatio,
      lineJoin: "round",
    });
    pen.fill(path);
    pen.stroke(path);
    return canvas;
  }
}

/**
 * The largest places in view that leave room for each other, and for the clusters.
 * @param {L.Map} map
 * @param {Cluster[]} clusters
 */
export function drawLabels(map, clusters) {
  const screen = screenOf(map),
    kinds = labelKinds.slice(0, map.getZoom() < SIGHTS_FROM_ZOOM ? 1 : 2);
  /** @type {{left: number, right: number, top: number}[]} */
  const boxes = [];
  labels.clearLayers();
  for (const { className, name, latitude, longitude, x, y } of kinds) {
    const most = boxes.length + (map.getZoom() < 5 ? MOST_LABELS / 2 : MOST_LABELS);
    // Looking only so far down the list keeps villages off a map of the world.
    const end = Math.min(name.length, 40 * 2.6 ** map.getZoom());
    for (let at = 0; at < end && boxes.length < most; at++) {
      const turns = screen.turns(x[at]);
      if (!screen.holds(x[at] + turns, y[at], 0)) continue;
      const left = (x[at] + turns) * screen.size,
        box = { left, right: left + 7 * name[at].length + 26, top: y[at] * screen.size };
      const gap = className === "town" ? 34 : 18;
      if (
        boxes.some(
          (other) => other.left < box.right && box.left < other.right && Math.abs(other.top - box.top) < gap,
        )
      )
        continue;
      const inTheWay = clusters.filter(
        (each) =>
          Math.abs(each.y * screen.size - box.top) < 22 &&
          Math.abs(each.x * screen.size - (box.left + box.right) / 2) < (box.right - box.left) / 2 + 18,
      );
      const shift =
        inTheWay.length && inTheWay[0].x * screen.size - box.left + (inTheWay[0].points.length > 1 ? 22 : 12);
      if (inTheWay.length > 1 || shift > 40) continue;
      boxes.push({ ...box, right: box.right + shift });
      const html = element(shift ? "span.beside" : "span", {}, name[at]);
      const icon = L.divIcon({ className, iconSize: undefined, iconAnchor: [2 - shift, 8], html });
      L.marker([latitude[at], longitude[at] + 360 * turns], {
        icon,
        pane: "labels",
        interactive: false,
        keyboard: false,
      }).addTo(labels);
    }
  }
}
