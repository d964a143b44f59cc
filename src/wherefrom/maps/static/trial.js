// The dialog for trying a text or a photo.

import { byId, debounced, element, fill } from "./dom.js";
import { reasons } from "./reasons.js";
import { get, latest, post } from "./server.js";
import { IS_REVIEW, placeName } from "./store.js";
import { distance, percent } from "./wording.js";

/**
 * @param {Child} label
 * @param {number} share
 * @param {string} value
 * @param {string} [className]
 */
function bar(label, share, value, className = "") {
  const gauge = element("i");
  gauge.style.setProperty("--share", percent(Math.abs(share)));
  return element(`.bar${className}`, {}, element("span.clip", {}, label), gauge, element("b", {}, value));
}

/** @param {Trial} trial */
function showTrial({ answer, candidates, words }) {
  /** @param {string} text */
  const aside = (text) => element("span.muted", {}, ` ${text}`);
  const place = answer.latitude === null ? "No answer" : placeName(answer);
  /** @param {number} gain */
  const signed = (gain) =>
    Math.abs(gain) < 0.005 ? "0" : `${gain > 0 ? "+" : "−"}${Math.round(100 * Math.abs(gain))}`;
  fill(
    byId("trial"),
    element(
      "p",
      {},
      element("em", {}, place),
      answer.place_radius && aside(`within ${distance(answer.place_radius)}`),
      answer.place_radius && answer.confidence && aside(`· ${percent(answer.confidence)} sure`),
    ),
    element("p.muted", {}, reasons(answer.phrases, answer.evidence)),
    candidates.length && [
      element("h3", {}, "Candidates"),
      ...candidates.map((each) =>
        bar(
          [placeName(each), aside(distance(each.place_radius_km))],
          each.confidence,
          percent(each.confidence),
        ),
      ),
    ],
    answer.latitude !== null &&
      words.length && [
        element("h3", {}, "Points of chance that each word adds"),
        ...words.map(({ word, gain, alone }) =>
          bar(
            [word, aside(`alone: ${alone ?? "no place"}`)],
            gain,
            signed(gain),
            gain < 0 ? ".rejected" : ".accepted",
          ),
        ),
      ],
  );
}

const runTrial = latest(
  (/** @type {File | undefined} */ file = undefined) =>
    file ? post("try", { name: file.name }, file) : get("try", { text: byId("try-text").value }),
  (/** @type {Trial} */ trial) => {
    if (document.activeElement !== byId("try-text")) byId("try-text").value = trial.text;
    showTrial(trial);
  },
  (message) => fill(byId("trial"), element("p.problem", {}, message)),
);

export const openTrial = () => byId("try").open || byId("try").showModal();

/** @param {File | undefined} file */
function tryPhoto(file) {
  if (!file) return;
  openTrial();
  byId("try-file").focus();
  fill(byId("trial"), element("p.muted", {}, `Reading ${file.name}…`));
  runTrial(file);
}

byId("open-try").onclick = openTrial;
byId("try-text").oninput = debounced(runTrial, 200);
byId("try-file").onchange = () => tryPhoto(byId("try-file").files?.[0]);
if (IS_REVIEW) {
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    tryPhoto(event.dataTransfer.files[0]);
  });
}
