// Writing to files, undoing that, and exporting.

let previewed = null;

const showWrite = (...content) => fill(byId("write-result"), ...content);

function outcomeLines(outcome, opening) {
  const line = (text) => element("p.muted", {}, text);
  const more = (listed, count) => (count > listed.length ? ` and ${number(count - listed.length)} more` : "");
  const some = (names, count) => names.slice(0, 8).join(", ") + more(names.slice(0, 8), count);
  return [
    element("p", {}, element("em", {}, opening)),
    ...outcome.kinds.map(([kind, count, names]) => line(`Estimate ${kind} ${counted(count, "file")}: ${some(names, count)}`)),
    !outcome.kinds.length && outcome.changed && line(some(outcome.names, outcome.changed)),
    ...outcome.left_out.map(([why, count]) => line(`Left out, as ${why}: ${counted(count, "file")}.`)),
    ...outcome.not_embedded.map(([why, count]) => line(`A sidecar for ${counted(count, "file")}: ${why}.`)),
    outcome.skipped && element("p.problem", {}, `Skipped: ${outcome.why_skipped.join("; ")}${more(outcome.why_skipped, outcome.skipped)}.`),
  ];
}

function offer(preview) {
  previewed = preview;
  Object.assign(byId("do-write"), { disabled: !preview?.changed, textContent: preview?.changed ? `Write ${counted(preview.changed, "file")}` : "Write" });
  Object.assign(byId("undo-write"), { hidden: !preview?.undoable, textContent: `Undo the last write (${counted(preview?.undoable?.files ?? 0, "file")})` });
}

// `report` is what has just been done. It is shown in place of the preview.
const previewWrite = latest(
  async (report) => {
    offer(null);
    showWrite(report ?? element("p.muted", {}, "Checking the files…"));
    await saving;
    return [report, await post("preview", { unreviewed: byId("write-unreviewed").checked, embed: byId("write-embed").checked })];
  },
  ([report, preview]) => {
    offer(preview);
    showWrite(report ?? outcomeLines(preview, preview.changed ? `${counted(preview.changed, "file")} will be written.` : "There is nothing to write."));
  },
  (message) => showWrite(element("p.problem", {}, message)),
);

async function changeFiles(path, query, verb) {
  offer(null);
  showWrite(element("p.muted", {}, "Working…"));
  previewWrite(await post(path, query).then(
    (outcome) => outcomeLines(outcome, `${verb} ${counted(outcome.changed, "file")}.`),
    (error) => element("p.problem", {}, error.message),
  ));
}

function openWrite() {
  if (byId("open-write").hidden) return;
  byId("write").showModal();
  previewWrite();
}

function openExport() {
  byId("export-problem").textContent = "";
  byId("export").showModal();
}

async function download() {
  const ending = byId("export-format").value;
  byId("do-export").disabled = true;
  try {
    await saving;
    const response = await request(`export/${ending}`, { darwin_core: byId("export-darwin").checked });
    const href = URL.createObjectURL(await response.blob());
    element("a", { href, download: `${EMBEDDED.title.replace(/\.\w+$/, "")}-reviewed.${ending}` }).click();
    byId("export").close();
  } catch (error) {
    byId("export-problem").textContent = error.message;
  }
  byId("do-export").disabled = false;
}

byId("open-write").onclick = openWrite;
byId("write-unreviewed").onchange = byId("write-embed").onchange = () => previewWrite();
byId("do-write").onclick = () => changeFiles("write", { preview: previewed.preview }, "Wrote");
byId("undo-write").onclick = () => changeFiles("undo", {}, "Restored");
byId("open-export").onclick = openExport;
byId("do-export").onclick = download;
