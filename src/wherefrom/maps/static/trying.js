// The box for trying a text or a photo.

function bar(label, share, value, className = "") {
  const gauge = element("i");
  gauge.style.setProperty("--share", percent(Math.abs(share)));
  return element(`.bar${className}`, {}, element("span.clip", {}, label), gauge, element("b", {}, value));
}

function showTried({ answer, candidates, words }) {
  const aside = (text) => element("span.muted", {}, ` ${text}`);
  const place = answer.latitude === null ? "No answer" : placeName(answer);
  const signed = (gain) => (Math.abs(gain) < 0.005 ? "0" : `${gain > 0 ? "+" : "−"}${Math.round(100 * Math.abs(gain))}`);
  fill(byId("tried"),
    element("p", {}, element("em", {}, place), answer.radius && aside(`within ${distance(answer.radius)}`)),
    element("p.muted", {}, reasons(answer.evidence)),
    candidates.length && [
      element("h3", {}, "Candidates"),
      ...candidates.map((each) => bar([placeName(each), aside(distance(each.radius_km))], each.probability, percent(each.probability))),
    ],
    answer.latitude !== null && words.length && [
      element("h3", {}, "Points of chance that each word adds"),
      ...words.map(({ word, gain, alone }) => bar([word, aside(`alone: ${alone ?? "no place"}`)], gain, signed(gain), gain < 0 ? ".rejected" : ".accepted")),
    ]);
}

const tryOut = latest(
  (file) => (file ? post("try", { name: file.name }, file) : get("try", { text: byId("try-text").value })),
  (tried) => {
    if (document.activeElement !== byId("try-text")) byId("try-text").value = tried.text;
    showTried(tried);
  },
  (message) => fill(byId("tried"), element("p.problem", {}, message)),
);

const openTry = () => byId("try").open || byId("try").showModal();

function tryPhoto(file) {
  if (!file) return;
  openTry();
  byId("try-file").focus();
  fill(byId("tried"), element("p.muted", {}, `Reading ${file.name}…`));
  tryOut(file);
}

byId("open-try").onclick = openTry;
byId("try-text").oninput = debounced(tryOut, 200);
byId("try-file").onchange = ({ target }) => tryPhoto(target.files[0]);
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  tryPhoto(event.dataTransfer.files[0]);
});
