// This file works out where each mark goes. script.d.ts describes a mark and its box.

const ROW = 25;
const BAR = 20;
const BADGE = 19;
const MAX_ROWS = 5;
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
};
// These are drawn across every lane.
const BANDS = ['overlap', 'broken', 'gap'];
// The label of these goes beside the bar when it does not fit inside.
const ALWAYS_LABELLED = ['fault', 'overlap', 'broken'];

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement('canvas').getContext('2d'));

/**
 * @param {string} text
 * @param {string} [kind]
 * @returns {number}
 */
function textWidth(text, kind = '') {
  const bold = ['lost', 'rejected', ...BANDS].includes(kind);
  ruler.font = `${bold ? 700 : 400} 12.5px system-ui, sans-serif`;
  return ruler.measureText(text).width;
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
  return labels.find(label => textWidth(label, mark.kind) <= room);
}

/**
 * withLabelBeside returns box with its number and its label after it, or before it
 * if there is more room there. badge is the width of the number.
 * @param {Extent} box
 * @param {number} badge
 * @param {number} width
 * @returns {Box}
 */
function withLabelBeside(box, badge, width) {
  const {mark, left, right} = box;
  const edge = GLYPHS[mark.kind] ? left : right;
  const room = Math.max(width - edge, left);
  const shortest = mark.labels[mark.labels.length - 1];
  const label = mark.labels.find(text => textWidth(text, mark.kind) + badge + 15 <= room) ?? shortest;
  const length = textWidth(label, mark.kind) + badge;
  const after = edge + 13 + length <= width || left < width - edge;
  const at = after ? Math.max(edge + 13, 2) : left - 13 - length;
  const start = Math.min(left - 7, at);
  const end = Math.max(right, left + 7, at + length + 4);
  return {...box, label, badgeAt: at + 8, labelAt: at + badge, start, end, row: 0, y: 0};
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
  const box = {mark, left, right, start: left, end: right, row: 0, y: 0};
  const badge = mark.step ? BADGE : 0;
  const visibleLeft = Math.max(left, 0);
  const label = labelInside(mark, Math.min(right, width) - visibleLeft - 10 - badge);
  if (mark.kind === 'wait') {
    // The number goes on the grant, which is what the story tells of.
    return {...box, label, labelAt: visibleLeft + 6, badgeAt: right - 9};
  }
  const needsLabel = GLYPHS[mark.kind] || mark.step || ALWAYS_LABELLED.includes(mark.kind);
  if (needsLabel && label === undefined) return withLabelBeside(box, badge, width);
  return {...box, label, badgeAt: visibleLeft + 12, labelAt: visibleLeft + 6 + badge};
}

/**
 * stack gives each box a row in which it meets no other, and returns the number of
 * rows. A box for which no row is left loses its label, and shares a row. In a
 * crowded track the story's own boxes choose first.
 * @param {Box[]} boxes
 * @returns {number}
 */
function stack(boxes) {
  const crowded = boxes.length > CROWD;
  /** @param {Box} box */
  const inStory = box => box.mark.step || ['lost', 'broken'].includes(box.mark.kind);
  /** @param {Box} box */
  const waitsItsTurn = box => crowded && !inStory(box);
  /** @type {(a: Box, b: Box) => boolean} */
  const apart = (a, b) => a.end <= b.start + 0.01 || b.end <= a.start + 0.01;
  const ordered = boxes.toSorted((a, b) => Number(waitsItsTurn(a)) - Number(waitsItsTurn(b)) || a.mark.from - b.mark.from);
  /** @type {Box[][]} */
  const rows = [];
  for (const box of ordered) {
    const maxRows = waitsItsTurn(box) && GLYPHS[box.mark.kind] ? 2 : MAX_ROWS;
    box.row = rows.findIndex(row => row.every(other => apart(other, box)));
    if (box.row >= 0) {
      rows[box.row].push(box);
    } else if (rows.length < maxRows) {
      box.row = rows.length;
      rows.push([box]);
    } else {
      box.row = Math.min(1, rows.length - 1);
      box.label = undefined;
    }
  }
  return rows.length;
}

/**
 * layOut returns the box of every visible mark, the heading of each lane, and the
 * height of them all. A track never shrinks while the reader pans, so the lanes stay put.
 * @param {Frame} view
 */
function layOut(view) {
  /** @param {Mark} mark */
  const inSight = mark => {
    const reachesLeftEdge = mark.to === null || view.x(mark.to) >= 0;
    return view.shows(mark) && view.x(mark.from) <= view.width && reachesLeftEdge;
  };
  const boxes = [];
  const headings = [];
  let y = 24;
  for (const lane of timeline.lanes) {
    const tracks = lane.tracks.filter(track => track.some(view.shows));
    if (tracks.length === 0) continue;
    if (lane.name) {
      headings.push({lane, y});
      y += 24;
    }
    for (const track of tracks) {
      const placed = track.filter(inSight).map(mark => measure(mark, view.x, view.width));
      const rows = Math.max(stack(placed), view.rows.get(track) ?? 0);
      view.rows.set(track, rows);
      for (const box of placed) boxes.push({...box, y: y + box.row * ROW + ROW / 2});
      y += rows * ROW;
    }
    y += 5;
  }
  return {boxes, headings, height: y + 2};
}
