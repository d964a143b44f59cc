// Gathering the rows in view into a few hundred marks at most.

import { element } from "./dom.js";
import { mercatorX, mercatorY } from "./geometry.js";
import { circleOf, stateOf } from "./store.js";

const CLUSTER_PIXELS = 60;

/**
 * Each row that has a place, with its Mercator position.
 * @param {number[]} rows
 */
export function plotted(rows) {
  const points = [];
  for (const row of rows) {
    const circle = circleOf(row),
      state = stateOf(row);
    if (circle && state !== "rejected")
      points.push({ row, state, circle, x: mercatorX(circle.longitude), y: mercatorY(circle.latitude) });
  }
  return points;
}

/**
 * @param {Point[]} points
 * @param {Viewport} screen
 */
export function clustersOf(points, screen) {
  const cells = new Map(),
    perCell = screen.size / CLUSTER_PIXELS;
  for (const point of points) {
    const x = point.x + screen.turns(point.x);
    if (!screen.holds(x, point.y, 2 * CLUSTER_PIXELS)) continue;
    const key = Math.floor(x * perCell) * 2 ** 24 + Math.floor(point.y * perCell);
    const cell = cells.get(key) ?? cells.set(key, { points: [], x: 0, y: 0 }).get(key);
    cell.points.push(point);
    cell.x += (x - cell.x) / cell.points.length;
    cell.y += (point.y - cell.y) / cell.points.length;
  }
  // A town on a cell's edge would otherwise be two marks on top of each other.
  /** @type {Cluster[]} */
  const clusters = [];
  for (const cell of [...cells.values()].sort((a, b) => b.points.length - a.points.length)) {
    const near = clusters.find((other) => Math.hypot(other.x - cell.x, other.y - cell.y) * perCell < 0.65);
    if (near) near.points = near.points.concat(cell.points);
    else clusters.push(cell);
  }
  return clusters;
}

/** @param {Point[]} points */
export function clusterIcon(points) {
  const count = points.length;
  if (count === 1)
    return L.divIcon({ className: "spot", iconSize: [14, 14], html: element(`i.mark.${points[0].state}`) });
  const given = points.filter((point) => point.state === "given").length,
    open = points.filter((point) => point.state === "open").length;
  const ring = element(
    ".cluster",
    {},
    count < 1000 ? `${count}` : `${+(count / 1000).toPrecision(count < 1e5 ? 2 : 3)}k`,
  );
  ring.style.setProperty("--to-given", `${(100 * given) / count}%`);
  ring.style.setProperty("--to-accepted", `${100 - (100 * open) / count}%`);
  const side = Math.round(26 + 5 * Math.log10(count));
  return L.divIcon({ className: "", iconSize: [side, side], html: ring });
}
