// The keyboard, and the help that lists it.

import { accept, pickAlternative, reject, reset, takeBack } from "./decisions.js";
import { enlarge } from "./detail.js";
import { byId, element, fill } from "./dom.js";
import { openExport } from "./export.js";
import { openWrite } from "./files.js";
import { switchGrouping } from "./filters.js";
import { foldSelected, onGroup, select, stepToGroup } from "./lines.js";
import { list } from "./list.js";
import { map } from "./map.js";
import { isMoving, moveByKey, startMoving } from "./pin.js";
import { searchBox } from "./search.js";
import { data, IS_REVIEW, view } from "./store.js";
import { openTrial } from "./trial.js";

/** @type {Shortcut[]} */
const SHORTCUTS = [
  [["ArrowDown", "j"], "Next line", () => select(view.at + 1)],
  [["ArrowUp", "k"], "Previous line", () => select(view.at - 1)],
  [["J", "K"], "Next or previous group", (key) => stepToGroup(key === "J" ? 1 : -1)],
  [["ArrowLeft", "ArrowRight"], "Fold or unfold the group", (key) => foldSelected(key === "ArrowLeft")],
  ...(IS_REVIEW
    ? /** @type {Shortcut[]} */ ([
        [["a"], "Accept the row or group, and go on", () => accept()],
        [["r"], "Reject it, and go on", () => reject()],
        [
          ["A", "R"],
          "Accept or reject the rest of this row's group",
          (key) => onGroup(key === "A" ? accept : reject),
        ],
        [["1", "2", "3", "4", "5"], "Pick an alternative", (key) => pickAlternative(+key - 1)],
        [["/"], "Search for a place to move it to", () => searchBox.focus()],
        [["m"], "Move it with the arrows or a click", startMoving],
        [["u"], "Reset it to unreviewed", reset],
        [["z"], "Take back the last decision", takeBack],
        [[" "], "Enlarge the picture", enlarge],
        [["t"], "Try a text or photo", openTrial],
        [["w"], "Write to files", openWrite],
        [["e"], "Export", openExport],
      ])
    : []),
  [
    ["+", "-"],
    "Zoom the map",
    (key) => map.setZoom(map.getZoom() + (key === "+" ? 1 : -1), { animate: false }),
  ],
  [["f"], "Filter", () => byId("filter-text").focus()],
  [["g"], "Group by event or by place", switchGrouping],
  [["?"], "This list", () => byId("help").showModal()],
];

/** @param {string} key */
function keyName(key) {
  const named = { ArrowDown: "↓", ArrowUp: "↑", ArrowLeft: "←", ArrowRight: "→", " ": "Space" }[key];
  return named ?? (/[A-Z]/.test(key) ? `Shift ${key}` : key.toUpperCase());
}

addEventListener("keydown", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  // By Shift alone, so that Caps Lock never turns one decision into a group's.
  const key = /^[a-z]$/i.test(event.key)
    ? event.key[event.shiftKey ? "toUpperCase" : "toLowerCase"]()
    : event.key;
  if (event.ctrlKey || event.metaKey || event.altKey || !data.items) return;
  if (byId("enlarged").open && key === " ") return byId("enlarged").close();
  if (document.querySelector("dialog[open]")) return;
  if (target.matches("input[type=search]")) {
    if (key === "Escape" || (key === "Enter" && target.id === "filter-text")) list.focus();
    return;
  }
  if (target.matches("button, input, select") && [" ", "Enter"].includes(key)) return;
  if (target.matches("select") && key.startsWith("Arrow")) return;
  const shortcut = SHORTCUTS.find(([keys]) => keys.includes(key));
  const wasMoved = IS_REVIEW && isMoving() && moveByKey(event);
  if (wasMoved || shortcut) event.preventDefault();
  if (!wasMoved) shortcut?.[2](key);
});

fill(
  byId("shortcuts"),
  SHORTCUTS.flatMap(([keys, meaning]) => [
    element(
      "dt",
      {},
      keys.map((key) => element("kbd", {}, keyName(key))),
    ),
    element("dd", {}, meaning),
  ]),
);
byId("open-help").onclick = () => byId("help").showModal();
byId("enlarged").onclick = () => byId("enlarged").close();
for (const button of document.querySelectorAll("[data-close]"))
  button.addEventListener("click", () => button.closest("dialog")?.close());
