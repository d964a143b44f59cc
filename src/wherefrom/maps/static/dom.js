// Building elements. Text only ever becomes a text node, so nothing in the data is read as markup.

/** @type {<Id extends string>(id: Id) => Id extends keyof Controls ? Controls[Id] : HTMLElement} */
export const byId = (id) => /** @type {never} */ (document.getElementById(id));

/**
 * Such as `element("p.muted.clip", {onclick}, "text", child)`. Null, false and empty children are left out.
 * @param {string} description
 * @param {Record<string, unknown> & Partial<GlobalEventHandlers>} [properties]
 * @param {Child[]} children
 */
export function element(description, properties, ...children) {
  const [tag, ...classes] = description.split(".");
  const made = document.createElement(tag || "div");
  made.classList.add(...classes);
  Object.assign(made, properties);
  fill(made, ...children);
  return made;
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(.../** @type {(Node | string)[]} */ (children.flat().filter(Boolean)));
}

let toastTimer = 0;

/**
 * @param {string} message
 * @param {boolean} [isProblem]
 */
export function toast(message, isProblem = false) {
  Object.assign(byId("toast"), {
    textContent: message,
    hidden: false,
    className: isProblem ? "problem" : "",
  });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").hidden = true), isProblem ? 12000 : 3000);
}

/**
 * @param {() => void} work
 * @param {number} milliseconds
 */
export function debounced(work, milliseconds) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, milliseconds);
  };
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {string} message */
export const complain = (message) => toast(message, true);
