// Prints, for each photo or video named, the time that Immich would give it, and its position.
const { existsSync } = require("node:fs");
const { ExifTool, ExifDateTime } = require("exiftool-vendored");

// As Immich's metadata repository sets it up, but with the zone finder that comes with the reader.
const reader = new ExifTool({
  defaultVideosToUTC: true,
  backfillTimezones: true,
  inferTimezoneFromDatestamps: true,
  inferTimezoneFromTimeStamp: true,
  useMWG: true,
  geolocation: true,
});
const BEST_FIRST = [
  "SubSecDateTimeOriginal", "SubSecCreateDate", "DateTimeOriginal", "CreationDate", "CreateDate",
  "MediaCreateDate", "DateTimeCreated", "GPSDateTime", "DateTimeUTC",
];
const timeIn = (tags) => BEST_FIRST.map((name) => tags[name]).find((value) => value instanceof ExifDateTime);

async function view(path) {
  const sidecar = [`${path}.xmp`, path.replace(/\.\w+$/, ".xmp")].find(existsSync);
  const [inside, beside] = [await reader.read(path), sidecar ? await reader.read(sidecar) : {}];
  // A sidecar's tags win one by one, except that any time in it silences all of the file's.
  const tags = { ...inside, ...beside };
  let time = (timeIn(beside) ?? timeIn(inside)).toDateTime();
  // A time without a zone is held as UTC, and every time is shown in the zone that the tags suggest.
  if (!(timeIn(beside) ?? timeIn(inside)).hasZone) time = time.setZone("UTC", { keepLocalTime: true });
  if (tags.tz) time = time.setZone(tags.tz);
  return { clock: time.toISO({ includeOffset: false }), utc: time.toUTC().toISO(), latitude: tags.GPSLatitude };
}

Promise.all(process.argv.slice(2).map(view))
  .then((views) => console.log(JSON.stringify(views)))
  .finally(() => reader.end());
