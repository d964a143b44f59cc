// The dialog that writes to files, and undoes that.

import { whenSaved } from "./decisions.js";
import { byId, element, fill } from "./dom.js";
import { latest, post } from "./server.js";
import { counted, number } from "./wording.js";

/** @type {Preview | null} */
let previewed = null;

/** @param {Child[]} content */
const showWrite = (...content) => fill(byId("write-result"), ...content);

/**
 * @param {Outcome} outcome
 * @param {string} opening
 */
function outcomeLines(outcome, opening) {
  /** @param {string} text */
  const line = (text) => element("p.muted", {}, text);
  /** @type {(listed: string[], count: number) => string} */
  const more = (listed, count) => (count > listed.length ? ` and ${number(count - listed.length)} more` : "");
  /** @type {(names: string[], count: number) => string} */
  const some = (names, count) => names.slice(0, 8).join(", ") + more(names.slice(0, 8), count);
  return [
    element("p", {}, element("em", {}, opening)),
    ...outcome.kinds.map(([kind, count, names]) =>
      line(`Estimate ${kind} ${counted(count, "file")}: ${some(names, count)}`),
    ),
    !outcome.kinds.length && outcome.changed && line(some(outcome.names, outcome.changed)),
    ...outcome.left_out.map(([why, count]) => line(`Left out, as ${why}: ${counted(count, "file")}.`)),
    ...outcome.not_embedded.map(([why, count]) => line(`A sidecar for ${counted(count, "file")}: ${why}.`)),
    outcome.skipped &&
      element(
        "p.problem",
        {},
        `Skipped: ${outcome.why_skipped.join("; ")}${more(outcome.why_skipped, outcome.skipped)}.`,
      ),
  ];
}

/** @param {Preview | null} preview */
function offer(preview) {
  previewed = preview;
  Object.assign(byId("do-write"), {
    disabled: !preview?.changed,
    textContent: preview?.changed ? `Write ${counted(preview.changed, "file")}` : "Write",
  });
  Object.assign(byId("undo-write"), {
    hidden: !preview?.undoable,
    textContent: `Undo the last write (${counted(preview?.undoable?.files ?? 0, "file")})`,
  });
}

// `report` is what has just been done. It is shown in place of the preview.
const previewWrite = latest(
  /**
   * @param {Child} [report]
   * @returns {Promise<[Child, Preview]>}
   */
  async (report = null) => {
    offer(null);
    showWrite(report ?? element("p.muted", {}, "Checking the files…"));
    await whenSaved();
    return [
      report,
      await post("preview", {
        unreviewed: byId("write-unreviewed").checked,
        embed: byId("write-embed").checked,
      }),
    ];
  },
  ([report, preview]) => {
    offer(preview);
    showWrite(
      report ??
        outcomeLines(
          preview,
          preview.changed
            ? `${counted(preview.changed, "file")} will be written.`
            : "There is nothing to write.",
        ),
    );
  },
  (message) => showWrite(element("p.problem", {}, message)),
);

/**
 * @param {string} path
 * @param {Query} query
 * @param {string} verb
 */
async function changeFiles(path, query, verb) {
  offer(null);
  showWrite(element("p.muted", {}, "Working…"));
  previewWrite(
    await post(path, query).then(
      (outcome) => outcomeLines(outcome, `${verb} ${counted(outcome.changed, "file")}.`),
      (error) => element("p.problem", {}, error.message),
    ),
  );
}

export function openWrite() {
  if (byId("open-write").hidden) return;
  byId("write").showModal();
  previewWrite();
}

byId("open-write").onclick = openWrite;
byId("write-unreviewed").onchange = byId("write-embed").onchange = () => previewWrite();
byId("do-write").onclick = () => previewed && changeFiles("write", { preview: previewed.preview }, "Wrote");
byId("undo-write").onclick = () => changeFiles("undo", {}, "Restored");
