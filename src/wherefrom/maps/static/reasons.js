// The `evidence` column in plain words.

const FIELD_NAMES = { tags: "keyword", title: "title", description: "caption", fields: "place field", folder: "folder", name: "file name" };
const LEADERS = {
  "follows the estimate for another photo of the same owner": "a photo that was placed by its own clues",
  "follows a geotagged photo of the same owner": "a geotagged photo",
  "follows a track point": "a point of the GPS track",
};
const letters = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

// Text and elements. `row` tells which field a word came from, and may be left out.
function reasons(evidence, row) {
  // A word is given as a reason once, even if it is also part of a phrase.
  const said = [];
  const isNew = (part) => {
    const words = letters(/^"(.*)" /s.exec(part)?.[1] ?? part);
    return words && !said.some((other) => words.includes(other) || other.includes(words)) && said.push(words);
  };
  const parts = (evidence ?? "").split("; ").filter(isNew).map((part) => reason(part, row));
  return parts.flatMap((part, at) => (at ? ["; ", ...part] : part));
}

function reason(part, row) {
  const stressed = (words) => element("em", {}, words);
  let found;
  if ((found = /^"(.*)" names (.*)$/s.exec(part))) {
    const name = found[2].split(",")[0];
    return [fieldOf(found[1], row), stressed(found[1]), letters(name) === letters(found[1]) ? "" : ` (${name})`];
  }
  if ((found = /^"(.*)" was used around here by (\d+) of (\d+) owners$/s.exec(part))) {
    const by = found[3] === "1" ? "on photos taken here" : `used here by ${found[2]} of ${found[3]} people`;
    return [fieldOf(found[1], row), stressed(found[1]), `, ${by}`];
  }
  if ((found = /^(the picture (?:looks like|.* the geotagged)) (.*)$/s.exec(part))) {
    return [`${found[1]} `, stressed(found[2])];
  }
  if ((found = /^(.*?)(?:, the nearer|,) (taken|uploaded) (.*?)(?: (earlier|later))?$/.exec(part))) {
    const [, leader, verb, gap, side] = found;
    const opening = verb === "taken" ? "" : "uploaded ";
    if (leader.startsWith("lies between")) {
      return [opening, stressed(gap), side ? " from" : " as", " one of two geotagged photos that it lies between"];
    }
    const relation = { earlier: "after", later: "before" }[side] ?? "as";
    if (leader in LEADERS) return [opening, stressed(gap), ` ${relation} ${LEADERS[leader]}`];
  }
  return [part];
}

function fieldOf(words, row) {
  const holds = (field) => row !== undefined && letters(data.items[field][row]).includes(letters(words));
  return `${FIELD_NAMES[Object.keys(FIELD_NAMES).find(holds)] ?? "word"} `;
}

function reasonsOf(row) {
  const decision = data.decisions.get(row);
  if (decision?.state === "corrected") return ["placed by you"];
  return reasons(decision?.evidence ?? data.estimates.evidence[row], row);
}
