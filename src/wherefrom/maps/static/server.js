// Asking the review server. Addresses are relative, so they carry the page's token.

import { messageOf } from "./dom.js";

/**
 * @param {string} path
 * @param {Query} [query]
 * @param {RequestInit} [options]
 */
export async function request(path, query = {}, options = {}) {
  const pairs = Object.entries(query).map(([name, value]) => [name, `${value}`]);
  const response = await fetch(`${path}?${new URLSearchParams(pairs)}`, options).catch(() => {
    throw new Error("The review has ended. Run wherefrom review again, and use the page that it opens.");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(typeof detail === "string" ? detail : `The request failed (${response.status}).`);
}

/**
 * @param {string} path
 * @param {Query} [query]
 */
export const get = async (path, query) => (await request(path, query)).json();
/**
 * @param {string} path
 * @param {Query} [query]
 * @param {BodyInit} [body]
 */
export const post = async (path, query, body) =>
  (await request(path, query, { method: "POST", body })).json();

/**
 * Wraps `ask` so that an answer is shown only if nothing was asked after it.
 * @template {unknown[]} Given
 * @template Answer
 * @param {(...given: Given) => Promise<Answer>} ask
 * @param {(answer: Answer) => void} show
 * @param {(message: string) => void} fail
 * @returns {(...given: Given) => Promise<void>}
 */
export function latest(ask, show, fail) {
  let asked = 0;
  return async (...given) => {
    const turn = ++asked;
    try {
      const answer = await ask(...given);
      if (turn === asked) show(answer);
    } catch (error) {
      if (turn === asked) fail(messageOf(error));
    }
  };
}
