// Numbers, distances and times as text.

/** @param {number} value */
export const number = (value) => value.toLocaleString("en");
/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
/** @param {number} share */
export const percent = (share) => `${Math.round(100 * share)}%`;
/** @param {number} km */
export const distance = (km) => (km < 1 ? `${Math.round(km * 1000)} m` : `${number(+km.toPrecision(3))} km`);
// Times are as the camera's clock showed them.
export const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });

const MOMENT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short", timeZone: "UTC" });
/** @param {number | null} seconds */
export const moment = (seconds) =>
  seconds === null ? "" : (seconds % 86400 ? MOMENT : DAY).format(seconds * 1000);
