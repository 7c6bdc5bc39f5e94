// The types of the scripts in assets. Those down to Traffic are the Go package's own, as JSON.

interface ScriptData {
  drawings: Drawing[];
  traces: Excerpt[];
  legend: [kind: string, meaning: string][];
}

interface Drawing {
  origin: number;
  focus: [number, number];
  lanes: Lane[];
  steps: Step[];
  trace: number;
  messages: Record<number, Traffic | undefined>;
  timed: boolean;
  opening: number[];
  blamed: number[];
  changes: number[];
}

interface Excerpt {
  parties: Party[];
  events: {words: string[], rows: number[][]};
  tracks: Mark[][][];
}

interface Party {
  name: string;
  server: boolean;
}

interface Step {
  number: number;
  what: string;
  cause: boolean;
  at: number | null;
}

interface Lane {
  name: string;
  note: string;
  tracks: Mark[][];
  state?: number;
}

interface Mark {
  kind: string;
  from: number;
  to: number | null;
  labels: string[];
  title: string;
  details: string[];
  op: number;
  step?: number;
  cause?: boolean;
  minor?: boolean;
  changes?: number[];
  /** Its position among all the marks, and whether it shows a change that matters to the open finding. timeline.js adds these. */
  id: number;
  matters?: boolean;
}

interface Traffic {
  events: number[];
  omitted?: number;
}

/** report.html declares this before the scripts. */
declare const report: ScriptData;

/** An event of event.go, or a step of the story. */
interface Happening {
  shape: string;
  at: number;
  from: number;
  to: number;
  who: string;
  text: string;
  answer: string;
  tags: string[];
  note: string;
  origin: string;
  took: number;
  group: string;
  count: number;
  routine: boolean;
  until: number;
  step?: Step;
}

/** What the reader sees of the sequence diagram. */
interface Diagram {
  parties: Party[];
  /** The case's events by their numbers, and those with the story's steps in time order. */
  events: Happening[];
  order: Happening[];
  opening: Happening[];
  blamed: Set<Happening>;
  shown: Set<Happening>;
  /** A row has one event that is shown, or a run of those that are not. */
  rows: {events: Happening[], folded: boolean, element: HTMLElement}[];
}

interface Point {
  x: number;
  y: number;
}

type Mapping = (value: number) => number;

interface Scale {
  /** The times of the events, in order. */
  knots: number[];
  toScale: boolean;
  length: number;
  /** Maps a time to a position from 0 to length. */
  place: Mapping;
  /** Maps a position back to a time. */
  time: Mapping;
}

interface Tick {
  x: number;
  label: string;
  /** The middle of the label. */
  labelAt: number;
}

/** A mark with its place, in pixels. */
interface Box {
  mark: Mark;
  /** The ends of its shape. */
  left: number;
  right: number;
  /** The ends of the room that it takes with its label. */
  start: number;
  end: number;
  /** The lines of the label that fits, if any does, where they start, and by how many rows the first is below the shape. */
  lines: string[];
  labelAt: number;
  drop: number;
  /** The middle of its step's number. */
  badgeAt: number;
  /** Its row in its track, and the middle of that row. */
  row: number;
  y: number;
}

/** A lane's name and note, in their places. */
interface Heading {
  top: number;
  bottom: number;
  texts: (Point & {text: string, isName: boolean})[];
}

/** What one drawing of the chart shows. */
interface Frame {
  /** Maps a time to a pixel. */
  x: Mapping;
  width: number;
  ticks: Tick[];
  lanes: Lane[];
  shows: (mark: Mark) => boolean;
  selected: Mark | null;
  /** The number of rows that each track has taken since the view was last fitted. */
  rows: Map<Mark[], number>;
}

/** What the reader sees of the timeline. */
interface View extends Pick<Frame, 'lanes' | 'selected' | 'rows'> {
  drawing: Drawing;
  /** All the marks in time order, and those of the story in the order of their numbers. */
  marks: Mark[];
  steps: Mark[];
  scale: Scale;
  /** The positions on the scale that fill the chart. */
  from: number;
  to: number;
}
