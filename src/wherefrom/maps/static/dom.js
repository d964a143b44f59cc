// Building elements. Text only ever becomes a text node, so nothing in the data is read as markup.

const byId = (id) => document.getElementById(id);

// element("p.muted.clip", {onclick}, "text", child). Children that are null, false or empty are left out.
function element(description, properties, ...children) {
  const [tag, ...classes] = description.split(".");
  const made = document.createElement(tag || "div");
  made.classList.add(...classes);
  Object.assign(made, properties);
  fill(made, ...children);
  return made;
}

function fill(parent, ...children) {
  parent.replaceChildren(...children.flat().filter(Boolean));
}

const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => `${Math.round(100 * share)}%`;
const distance = (km) => (km < 1 ? `${Math.round(km * 1000)} m` : `${number(+km.toPrecision(3))} km`);

// Times are as the camera's clock showed them.
const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });
const MOMENT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short", timeZone: "UTC" });
const moment = (seconds) => (seconds === null ? "" : (seconds % 86400 ? MOMENT : DAY).format(seconds * 1000));

let toastTimer;
function toast(message, isProblem = false) {
  Object.assign(byId("toast"), { textContent: message, hidden: false, className: isProblem ? "problem" : "" });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").hidden = true), isProblem ? 12000 : 3000);
}

function debounced(work, milliseconds) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, milliseconds);
  };
}
