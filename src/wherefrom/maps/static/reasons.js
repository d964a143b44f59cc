// A row's reasons, as text and elements.

import { element } from "./dom.js";
import { data } from "./store.js";

/** @type {[TextField, string][]} */
const FIELD_NAMES = [
  ["tags", "keyword"],
  ["title", "title"],
  ["description", "caption"],
  ["fields", "place field"],
  ["folder", "folder"],
  ["name", "file name"],
];

/** @param {string} text */
const letters = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/**
 * An estimate without phrases shows its evidence as it is. `row` tells which field a word came from.
 * @param {Phrase[] | null} phrases
 * @param {string | null} evidence
 * @param {number} [row]
 */
export function reasons(phrases, evidence, row) {
  if (!phrases?.length) return [evidence];
  return withoutRepeats(phrases).flatMap(({ before, stressed, after, is_quoted }, at) => [
    at > 0 && "; ",
    is_quoted && `${fieldOf(stressed, row)} `,
    before,
    stressed && element("em", {}, stressed),
    after,
  ]);
}

/**
 * A word is given as a reason once, even if it is also part of a longer name.
 * @param {Phrase[]} phrases
 */
function withoutRepeats(phrases) {
  /** @type {string[]} */
  const said = [];
  return phrases.filter(({ stressed, is_quoted }) => {
    if (!is_quoted) return true;
    const words = letters(stressed);
    return words && !said.some((other) => words.includes(other) || other.includes(words)) && said.push(words);
  });
}

/**
 * @param {string} words
 * @param {number} [row]
 */
function fieldOf(words, row) {
  if (row === undefined) return "word";
  return (
    FIELD_NAMES.find(([field]) => letters(data.items[field][row]).includes(letters(words)))?.[1] ?? "word"
  );
}

/** @param {number} row */
export function reasonsOf(row) {
  const decision = data.decisions.get(row),
    { evidence, phrases, phrases_at } = data.estimates;
  if (decision?.state === "corrected") return ["placed by you"];
  // What was accepted earlier may have had other reasons than today's estimate.
  if (decision?.evidence && decision.evidence !== evidence[row]) return [decision.evidence];
  return reasons(phrases[phrases_at[row]], evidence[row], row);
}
