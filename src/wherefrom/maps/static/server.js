// Asking the review server. Addresses are relative, so they carry the page's token.

async function request(path, query = {}, options = {}) {
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, options).catch(() => {
    throw new Error("The review has ended. Run wherefrom review again, and use the page that it opens.");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(typeof detail === "string" ? detail : `The request failed (${response.status}).`);
}

const get = async (path, query) => (await request(path, query)).json();
const post = async (path, query, body) => (await request(path, query, { method: "POST", body })).json();

// Wraps `ask` so that an answer is shown only if nothing was asked after it.
function latest(ask, show, fail) {
  let asked = 0;
  return async (...given) => {
    const turn = ++asked;
    try {
      const answer = await ask(...given);
      if (turn === asked) show(answer);
    } catch (error) {
      if (turn === asked) fail(error.message);
    }
  };
}

const complain = (message) => toast(message, true);
