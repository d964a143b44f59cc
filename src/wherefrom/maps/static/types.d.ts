// The shapes that the modules share, and that the server sends. Only the type checker reads this.

type State = "given" | "open" | "unplaced" | "accepted" | "corrected" | "rejected";

interface Circle {
  latitude: number;
  longitude: number;
  radius_km: number | null;
  place: string | null;
}

interface Place extends Circle {
  radius_km: number;
}

interface Alternative extends Place {
  place_radius_km: number;
  confidence: number;
}

type Decision = { evidence?: string | null } & (
  | { state: "rejected" }
  | ({ state: "accepted" | "corrected" } & Circle)
);

/** By row. Null resets the row. */
type Changes = Map<number, Decision | null>;

/** One reason. If it quotes the item's own words, those are the stressed part. */
interface Phrase {
  before: string;
  stressed: string;
  after: string;
  is_quoted: boolean;
}

type TextField = "title" | "description" | "tags" | "fields" | "folder" | "name";

/** Columns, by row. */
type Items = Record<TextField, string[]> & { owner: number[]; taken: (number | null)[] };

/** Columns, by row, but for `phrases`: rows with the same reasons share an entry, at `phrases_at`. */
interface Estimates {
  latitude: (number | null)[];
  longitude: number[];
  radius: (number | null)[];
  place_radius: (number | null)[];
  confidence: (number | null)[];
  place: (string | null)[];
  source: (string | null)[];
  evidence: (string | null)[];
  phrases: (Phrase[] | null)[];
  phrases_at: number[];
}

interface Listing {
  items: Items;
  estimates: Estimates;
  /** 1 where the row is a file. */
  files?: number[];
  decisions?: Record<string, Decision>;
}

interface Labels {
  name: string[];
  latitude: number[];
  longitude: number[];
}

interface Basemap {
  steps: number;
  rings: number[][];
  towns: Labels;
  sights: Labels;
}

/** In the document. Only a standalone map has more than the title and the tiles' address. */
interface Embedded extends Listing {
  title: string;
  tiles: string;
  basemap: Basemap;
  states?: Record<number, State>;
}

interface Data {
  items: Items;
  estimates: Estimates;
  files: number[];
  decisions: Map<number, Decision>;
  count: number;
}

interface Group {
  key: string;
  name: string;
  rows: number[];
}

/** A group's heading has no row. */
interface Line {
  group: Group;
  row?: number;
}

interface View {
  groups: Group[];
  lines: Line[];
  at: number;
  alternatives: Alternative[];
}

interface Point {
  row: number;
  state: State;
  circle: Circle;
  x: number;
  y: number;
}

interface Cluster {
  points: Point[];
  x: number;
  y: number;
}

interface Viewport {
  size: number;
  turns(x: number): number;
  holds(x: number, y: number, margin: number): boolean;
}

interface Trial {
  text: string;
  answer: Circle & {
    place_radius: number | null;
    confidence: number | null;
    evidence: string | null;
    phrases: Phrase[] | null;
  };
  candidates: Alternative[];
  words: { word: string; gain: number; alone: string | null }[];
}

interface Outcome {
  changed: number;
  names: string[];
  kinds: [kind: string, count: number, names: string[]][];
  left_out: [why: string, count: number][];
  not_embedded: [why: string, count: number][];
  skipped: number;
  why_skipped: string[];
}

interface Preview extends Outcome {
  preview: number;
  undoable: { files: number } | null;
}

type Query = Record<string, string | number | boolean>;

/** Keys as `KeyboardEvent.key` has them. */
type Shortcut = [keys: string[], meaning: string, action: (key: string) => unknown];

type Content = Node | string | number | boolean | null | undefined;
type Child = Content | Content[];

/** The elements of page.html that are more than an `HTMLElement`, by id. */
type Controls = Record<"enlarged" | "export" | "help" | "try" | "write", HTMLDialogElement> &
  Record<
    "export-format" | "filter-radius" | "filter-source" | "filter-state" | "grouping",
    HTMLSelectElement
  > &
  Record<"export-darwin" | "streets" | "write-embed" | "write-unreviewed", HTMLInputElement> &
  Record<"filter-text" | "search-text" | "try-file" | "try-text", HTMLInputElement> &
  Record<"do-export", HTMLButtonElement>;
