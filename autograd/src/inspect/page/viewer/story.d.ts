// The JSON that page.cpp writes into the page. Every number arrives as text, already rounded.

/** A tensor as a matrix whose rows run along its last axis. */
interface Matrix {
  /** The values if they are few, and else their statistics. */
  text: string;
  rows: number;
  columns: number;
  /** The tensor is larger, and these cells are its top left corner. */
  isCorner: boolean;
  cells: string[];
}

/** The line that called an op, among its neighbours. `lines` is empty if the file was not found. */
interface Source {
  file: string;
  line: number;
  firstLine: number;
  lines: string[];
}

type Warning = "" | "NaN" | "infinite" | "vanishing" | "exploding";

/** One node, or in a folded graph several, of which it shows the last. */
interface StoryNode {
  name: string;
  kind: "parameter" | "buffer" | "input" | "number" | "op" | "output" | "module";
  op: string;
  /** Such as "f32 [2, 3]", or "" for a scalar. */
  shape: string;
  /** Such as "w · x", or "" for a leaf. */
  definition: string;
  /** Such as "dL/dw". */
  derivative: string;
  members: number;
  /** The modules around it, outermost first. */
  module: string[];
  /** Positions in `Story.nodes`. In a folded graph they may form cycles. */
  inputs: number[];
  value: Matrix | null;
  gradient: Matrix | null;
  valueWarning: Warning;
  gradientWarning: Warning;
  source: Source | null;
}

/** What a step adds to the gradient of one input: `target += symbols = numbers = result`. */
interface Term {
  node: number;
  target: string;
  symbols: string;
  /** May be "". */
  numbers: string;
  result: string;
  /** What happens to the shapes, or "". */
  note: string;
  /** The sum where paths meet, or "". */
  meeting: string;
  term: Matrix | null;
  /** The input's gradient so far, with this term in it. */
  total: Matrix | null;
}

interface Step {
  node: number;
  heading: string;
  terms: Term[];
}

/** A variable's gradient beside a finite difference. */
interface Check {
  node: number;
  derivative: string;
  gradient: string;
  difference: string;
  agrees: boolean;
}

interface Story {
  /** How the graph was folded, in a sentence, or "". */
  folding: string;
  nodes: StoryNode[];
  steps: Step[];
  checks: Check[];
}
