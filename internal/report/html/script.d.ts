// The types of the scripts in assets. The first four are those of timeline.go, as JSON.

interface Drawing {
  origin: number;
  focus: [number, number];
  lanes: Lane[];
  messages: Record<number, Traffic | undefined>;
  legend: [kind: string, meaning: string][];
}

interface Lane {
  name: string;
  note: string;
  tracks: Mark[][];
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
  /** Its position among all the marks, which page.js adds. */
  id: number;
}

interface Traffic {
  rows: string[][];
  omitted: number;
}

/** report.html declares this before the scripts. */
declare const timeline: Drawing;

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
}

/** The room that a mark takes along its track, in pixels. */
interface Extent {
  mark: Mark;
  /** The ends of its shape. */
  left: number;
  right: number;
  /** The ends of the room that it takes with its label. */
  start: number;
  end: number;
}

/** A mark with its place, in pixels. */
interface Box extends Extent {
  /** The label that fits, if any, and where it starts. */
  label?: string;
  labelAt: number;
  /** The middle of its step's number. */
  badgeAt: number;
  /** Its row in its track, and the middle of that row. */
  row: number;
  y: number;
}

/** What one drawing of the chart shows. */
interface Frame {
  /** Maps a time to a pixel. */
  x: Mapping;
  width: number;
  ticks: Tick[];
  shows: (mark: Mark) => boolean;
  selected: Mark | null;
  /** The number of rows that each track has taken since the view was last fitted. */
  rows: Map<Mark[], number>;
}

/** What the reader is looking at. */
interface View extends Pick<Frame, 'selected' | 'rows'> {
  scale: Scale;
  /** The positions on the scale that fill the chart. */
  from: number;
  to: number;
}
