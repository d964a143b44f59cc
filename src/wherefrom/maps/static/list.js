// The list. Only the lines in view exist, so its length costs nothing.

const LINE_PIXELS = 64;
const TALLEST_PIXELS = 15e6; // browsers refuse more, so a longer list scrolls faster
const THUMBNAIL_DELAY = 80; // lines that only scroll past ask for nothing

const list = byId("list");
const folded = new Set();
const drawn = new Map(), thumbnails = new Map();

function layOutLines() {
  const before = selected();
  view.lines = view.groups.flatMap((group) => [{ group }, ...(folded.has(group.key) ? [] : group.rows.map((row) => ({ group, row })))]);
  view.at = before ? view.lines.findIndex((line) => line.row === before.row && (line.row !== undefined || line.group.key === before.group.key)) : -1;
  byId("lines").style.height = `${Math.min(view.lines.length * LINE_PIXELS, TALLEST_PIXELS)}px`;
  byId("empty").hidden = view.lines.length > 0;
  if (view.at < 0) view.alternatives = [];
  announce("lines");
}

function fold(group, isFolded = !folded.has(group.key)) {
  isFolded ? folded.add(group.key) : folded.delete(group.key);
  layOutLines();
  select(view.lines.findIndex((line) => line.group === group));
}

function selectRow(row) {
  const group = view.groups.find((each) => each.rows.includes(row));
  if (!group) return;
  if (folded.delete(group.key)) layOutLines();
  select(view.lines.findIndex((line) => line.row === row));
}

function scrollSpeed() {
  const whole = view.lines.length * LINE_PIXELS;
  return whole > TALLEST_PIXELS ? (whole - list.clientHeight) / (TALLEST_PIXELS - list.clientHeight) : 1;
}

function drawLines() {
  const top = list.scrollTop * scrollSpeed();
  const first = Math.max(Math.floor(top / LINE_PIXELS) - 4, 0), end = Math.min(Math.ceil((top + list.clientHeight) / LINE_PIXELS) + 4, view.lines.length);
  for (const [at, node] of drawn) {
    if (at >= first && at < end) continue;
    node.remove();
    drawn.delete(at);
  }
  for (let at = first; at < end; at++) {
    if (!drawn.has(at)) drawn.set(at, byId("lines").appendChild(lineElement(at)));
    drawn.get(at).style.top = `${at * LINE_PIXELS - top + list.scrollTop}px`;
    drawn.get(at).ariaSelected = at === view.at;
  }
  for (const [row, node] of thumbnails) if (!node.isConnected && thumbnails.size > 400) thumbnails.delete(row);
}

function lineElement(at) {
  const { group, row } = view.lines[at];
  const node = row === undefined ? headingElement(group, at) : rowElement(row);
  return Object.assign(node, { id: `line-${at}`, role: "option", onclick: () => select(at) });
}

function headingElement(group, at) {
  const places = byId("grouping").value === "event" && placesOf(group);
  const button = (className, properties, action, label) => element(`button${className}`, {
    ...properties,
    tabIndex: -1,
    onclick(event) {
      event.stopPropagation();
      select(at);
      action();
    },
  }, label);
  return element(".line.group", {},
    button(".fold", { ariaLabel: "Fold", ariaExpanded: !folded.has(group.key) }, () => fold(group)),
    element(".words", {},
      element("p.heading.clip", {}, places || group.name),
      element("p.muted.clip", {}, places && `${group.name} · `, summaryOf(group))),
    IS_REVIEW && tally(group.rows).open > 0 && button("", {}, () => accept(), "Accept all"));
}

function rowElement(row) {
  const circle = circleOf(row);
  const place = element("span", {}, circle ? placeName(circle) : labelOf(row));
  return element(`.line.${stateOf(row)}`, {},
    data.files[row] && thumbnail(row),
    element(".words", {},
      element("p.heading.clip", {}, place),
      circle && element("p.muted.clip", {}, labelOf(row)),
      stateOf(row) !== "given" && element("p.muted.clip", {}, reasonsOf(row))),
    badge(row));
}

function badge(row) {
  const state = stateOf(row), radius = circleOf(row)?.radius_km;
  const hasRadius = radius && state !== "rejected";
  return element(`span.badge.${state}`, { title: STATE_NAMES[state] }, element(`i.mark.${state}`), hasRadius ? distance(radius) : STATE_NAMES[state]);
}

function thumbnail(row) {
  if (!thumbnails.has(row)) thumbnails.set(row, element(".thumb"));
  const frame = thumbnails.get(row);
  setTimeout(() => frame.isConnected && !frame.firstChild && fill(frame, picture(row, "small")), THUMBNAIL_DELAY);
  return frame;
}

const picture = (row, size) => element("img", { alt: "", src: `picture/${row}/${size}`, onerror: ({ target }) => (target.hidden = true) });

function revealSelected() {
  const speed = scrollSpeed(), top = view.at * LINE_PIXELS, room = Math.min(LINE_PIXELS, list.clientHeight / 4);
  list.scrollTop = Math.min(Math.max(list.scrollTop * speed, top + LINE_PIXELS + room - list.clientHeight), top - room) / speed;
  list.setAttribute("aria-activedescendant", `line-${view.at}`);
  drawLines();
}

list.onscroll = drawLines;
new ResizeObserver(drawLines).observe(list);
on("rows lines", () => {
  drawn.clear();
  fill(byId("lines"));
  drawLines();
});
on("selection", revealSelected);
