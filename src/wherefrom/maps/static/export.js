// The dialog that exports the rows.

import { whenSaved } from "./decisions.js";
import { byId, element, messageOf } from "./dom.js";
import { request } from "./server.js";
import { EMBEDDED } from "./store.js";

export function openExport() {
  byId("export-problem").textContent = "";
  byId("export").showModal();
}

async function download() {
  const ending = byId("export-format").value;
  byId("do-export").disabled = true;
  try {
    await whenSaved();
    const response = await request(`export/${ending}`, { darwin_core: byId("export-darwin").checked });
    const href = URL.createObjectURL(await response.blob());
    element("a", { href, download: `${EMBEDDED.title.replace(/\.\w+$/, "")}-reviewed.${ending}` }).click();
    byId("export").close();
  } catch (error) {
    byId("export-problem").textContent = messageOf(error);
  }
  byId("do-export").disabled = false;
}

byId("open-export").onclick = openExport;
byId("do-export").onclick = download;
