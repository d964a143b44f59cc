// Positions on the globe and on the screen.

/**
 * Web Mercator, from 0 to 1 across the world.
 * @param {number} longitude
 */
export const mercatorX = (longitude) => longitude / 360 + 0.5;

/** @param {number} latitude */
export const mercatorY = (latitude) =>
  0.5 - Math.atanh(Math.sin((Math.max(-85.05, Math.min(85.05, latitude)) * Math.PI) / 180)) / (2 * Math.PI);
/**
 * The world's width in pixels, the turns to its nearest copy, and whether a point is in view.
 * @param {L.Map} map
 */
export function screenOf(map) {
  const size = 256 * 2 ** map.getZoom(),
    centre = map.getCenter(),
    half = map.getSize().divideBy(2);
  const middleX = mercatorX(centre.lng),
    middleY = mercatorY(centre.lat);
  return /** @type {Viewport} */ ({
    size,
    turns: (x) => Math.round(middleX - x),
    holds: (x, y, margin) =>
      Math.abs(x - middleX) * size < half.x + margin && Math.abs(y - middleY) * size < half.y + margin,
  });
}

/**
 * A true circle on the globe, which on the map is not round when it is large.
 * @param {Circle} circle
 */
export function outline({ latitude, longitude, radius_km }) {
  const radian = Math.PI / 180,
    reach = (radius_km ?? 0) / 6371,
    north = latitude * radian;
  /** @type {L.LatLngTuple[]} */
  const edge = Array.from({ length: 73 }, (_, step) => {
    const bearing = step * 5 * radian;
    const sine = Math.sin(north) * Math.cos(reach) + Math.cos(north) * Math.sin(reach) * Math.cos(bearing);
    const east = Math.atan2(
      Math.sin(bearing) * Math.sin(reach) * Math.cos(north),
      Math.cos(reach) - Math.sin(north) * sine,
    );
    return [Math.asin(sine) / radian, longitude + east / radian];
  });
  const holdsNorth = north + reach > Math.PI / 2,
    holdsSouth = north - reach < -Math.PI / 2;
  /** @type {(degrees: number) => L.LatLngTuple[]} */
  const pole = (degrees) => [
    [degrees, longitude + 180],
    [degrees, longitude - 180],
  ];
  if (holdsNorth && holdsSouth) return [...pole(90), ...pole(-90).reverse()];
  if (!holdsNorth && !holdsSouth) return edge;
  return [...edge.sort((a, b) => a[1] - b[1]), ...pole(holdsNorth ? 90 : -90)];
}

/**
 * Round the back of the world if that is shorter, as in Fiji.
 * @param {Circle[]} circles
 */
export function boundsOf(circles) {
  const [usual, shifted] = [0, 360].map((turn) =>
    L.latLngBounds(circles.map((each) => [each.latitude, each.longitude + (each.longitude < 0 ? turn : 0)])),
  );
  /** @param {L.LatLngBounds} bounds */
  const width = (bounds) => bounds.getEast() - bounds.getWest();
  return width(shifted) < Math.min(width(usual) - 1, 90) ? shifted : usual;
}
