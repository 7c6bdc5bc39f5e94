// This file works out where each mark goes. script.d.ts describes a mark and its box.

const ROW = 25;
const BAR = 20;
const BADGE = 19;
const MAX_ROWS = 5;
// The height of a line of a lane's heading.
const LINE = 19;
// The room that text leaves at each side of the chart.
const EDGE = 3;
// A track with more boxes than this in sight is crowded.
const CROWD = 24;

// Each kind of mark has a shape of its own, so that none is told by colour alone.
/** @type {Record<string, string>} */
const GLYPHS = {
  read: 'M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0',
  write: 'M0-6 6 0 0 6-6 0Z',
  rejected: 'M-5-5 5 5M5-5-5 5',
  lost: 'M0-9 2.5-3 9-3 4 1.5 6 8 0 4-6 8-4 1.5-9-3-2.5-3Z',
  call: 'M-4-4h8v8h-8Z',
  expire: 'M-6-5h12L0 6Z',
  changed: 'M-5 4.5h10L0-5Z',
  removed: 'M-6 0a6 6 0 1 0 12 0a6 6 0 1 0-12 0M-3.5 0h7',
  message: 'M-5-6 6 0-5 6-2 0Z',
};
// These are drawn across every lane.
const BANDS = ['overlap', 'broken', 'gap'];
// The label of these goes beside the bar when it does not fit inside.
const ALWAYS_LABELLED = ['fault', 'overlap', 'broken', 'role', 'down'];

/** @param {Mark} mark */
function fontOf(mark) {
  const stressed = ['lost', 'rejected', 'message', 'overlap', 'broken'].includes(mark.kind);
  const changeOfCause = mark.matters && GLYPHS[mark.kind];
  return stressed || changeOfCause ? BOLD : PLAIN;
}

/**
 * labelInside returns the fullest label of mark that fits in room, if any does.
 * @param {Mark} mark
 * @param {number} room
 * @returns {string | undefined}
 */
function labelInside(mark, room) {
  if (GLYPHS[mark.kind]) return undefined;
  const labels = mark.kind === 'overlap' ? mark.labels.slice(0, 1) : mark.labels;
  return labels.find(label => textWidth(label, fontOf(mark)) <= room);
}

/**
 * withLabelBeside returns box with its number and its label after it, or else before it, or else below it.
 * badge is the width of the number.
 * @param {Box} box
 * @param {number} badge
 * @param {number} width
 * @returns {Box}
 */
function withLabelBeside(box, badge, width) {
  const {mark, left, right} = box;
  const after = Math.max((GLYPHS[mark.kind] ? left : right) + 13, EDGE);
  const before = left - 13;
  for (const label of mark.labels) {
    const length = textWidth(label, fontOf(mark)) + badge;
    const at = after + length <= width - EDGE ? after : before - length;
    if (at < EDGE) continue;
    const [start, end] = [Math.min(left - 7, at - 2), Math.max(right, left + 7, at + length + 4)];
    return {...box, lines: [label], badgeAt: at + 8, labelAt: at + badge, start, end};
  }
  const lines = wrap(mark.labels.at(-1) ?? '', width - 2 * EDGE - badge, fontOf(mark));
  const length = Math.max(...lines.map(line => textWidth(line, fontOf(mark)))) + badge;
  const at = Math.max(EDGE, Math.min(left, width - EDGE - length));
  const [start, end] = [Math.min(left - 7, at - 2), Math.max(right, left + 7, at + length + 4)];
  return {...box, lines, drop: 1, badgeAt: at + 8, labelAt: at + badge, start, end};
}

/**
 * measure returns the box of a mark, with no row yet. x maps a time to a pixel.
 * @param {Mark} mark
 * @param {Mapping} x
 * @param {number} width
 * @returns {Box}
 */
function measure(mark, x, width) {
  const left = Math.max(x(mark.from), -20);
  const right = mark.to === null ? width + 20 : Math.min(x(mark.to), width + 20);
  const badge = mark.step ? BADGE : 0;
  const [visibleLeft, visibleRight] = [Math.max(left, 0), Math.min(right, width)];
  const label = labelInside(mark, visibleRight - visibleLeft - 10 - badge);
  /** @type {Box} */
  const box = {
    mark, left, right, start: left, end: right, row: 0, y: 0,
    lines: label ? [label] : [], drop: 0, badgeAt: visibleLeft + 12, labelAt: visibleLeft + 6 + badge,
  };
  if (mark.kind === 'wait' && mark.step) {
    // The number goes on the grant, which is what the story tells of.
    const badgeAt = Math.max(visibleRight - 10, 10);
    return {...box, labelAt: visibleLeft + 6, badgeAt, start: Math.min(left, badgeAt - 9), end: Math.max(right, badgeAt + 9)};
  }
  const needsLabel = GLYPHS[mark.kind] || mark.step || ALWAYS_LABELLED.includes(mark.kind);
  return needsLabel && !label ? withLabelBeside(box, badge, width) : box;
}

/**
 * heightOf is the number of rows that a box takes.
 * @param {Box} box
 */
const heightOf = box => box.drop + Math.max(box.lines.length, 1);

/**
 * stack gives each box rows in which it meets no other, and returns the number of rows. The story's own
 * boxes always get theirs, and in a crowded track choose first. The others for which
 * no row is left lose their labels, and share a last row.
 * @param {Box[]} boxes
 * @returns {number}
 */
function stack(boxes) {
  const crowded = boxes.length > CROWD;
  /** @param {Box} box */
  const inStory = ({mark}) => mark.step || mark.matters || ['lost', 'broken', 'message'].includes(mark.kind);
  /** @param {Box} box */
  const waitsItsTurn = box => crowded && !inStory(box);
  /** @type {(a: Box, b: Box) => boolean} */
  const apart = (a, b) => a.end <= b.start + 0.01 || b.end <= a.start + 0.01;
  const ordered = boxes.toSorted((a, b) => Number(waitsItsTurn(a)) - Number(waitsItsTurn(b)) || a.mark.from - b.mark.from);
  /** @type {Box[][]} */
  const rows = [];
  const spilled = [];
  for (const box of ordered) {
    const height = heightOf(box);
    while (rows.slice(box.row, box.row + height).some(row => row.some(other => !apart(other, box)))) box.row++;
    const maxRows = waitsItsTurn(box) && GLYPHS[box.mark.kind] ? 1 : MAX_ROWS;
    if (box.row >= maxRows && !inStory(box)) {
      spilled.push(box);
      continue;
    }
    for (let row = box.row; row < box.row + height; row++) {
      rows[row] ??= [];
      rows[row].push(box);
    }
  }
  for (const box of spilled) Object.assign(box, {row: rows.length, lines: [], drop: 0});
  return rows.length + Math.min(spilled.length, 1);
}

/**
 * headingOf places a lane's name, and its note beside the name or else below it.
 * @param {Lane} lane
 * @param {number} top
 * @param {number} width
 * @returns {Heading}
 */
function headingOf(lane, top, width) {
  const left = 8;
  const names = wrap(lane.name, width - 2 * left, HEADING);
  const texts = names.map((text, n) => ({text, isName: true, x: left, y: top + 13 + n * LINE}));
  const beside = left + textWidth(names[names.length - 1], HEADING) + 8;
  const y = texts[texts.length - 1].y;
  if (beside + textWidth(lane.note) <= width - left) {
    texts.push({text: lane.note, isName: false, x: beside, y});
  } else if (lane.note) {
    const notes = wrap(lane.note, width - 2 * left, PLAIN);
    texts.push(...notes.map((text, n) => ({text, isName: false, x: left, y: y + (n + 1) * LINE})));
  }
  return {top, texts, bottom: texts[texts.length - 1].y + 11};
}

/**
 * layOut returns the box of every visible mark, the heading of each lane, and the
 * height of them all. A track never shrinks while the reader pans, so the lanes stay put.
 * @param {Frame} frame
 */
function layOut(frame) {
  /** @param {Mark} mark */
  const inSight = mark => {
    const reachesLeftEdge = mark.to === null || frame.x(mark.to) >= 0;
    return frame.shows(mark) && frame.x(mark.from) <= frame.width && reachesLeftEdge;
  };
  const boxes = [];
  const headings = [];
  let y = 24;
  for (const lane of frame.lanes) {
    const tracks = lane.tracks.filter(track => track.some(frame.shows));
    if (tracks.length === 0 && lane.state === undefined) continue;
    if (lane.name) {
      const heading = headingOf(lane, y, frame.width);
      headings.push(heading);
      y = heading.bottom;
    }
    for (const track of tracks) {
      const placed = track.filter(inSight).map(mark => measure(mark, frame.x, frame.width));
      const rows = Math.max(stack(placed), frame.rows.get(track) ?? 0);
      frame.rows.set(track, rows);
      for (const box of placed) boxes.push({...box, y: y + box.row * ROW + ROW / 2});
      y += rows * ROW;
    }
    y += 5;
  }
  return {boxes, headings, height: y + 2};
}
