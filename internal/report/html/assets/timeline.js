// This file keeps what the reader sees of the timeline, and answers its keys, its pointer and its buttons.

const chart = byId('chart');
/** @param {Mark} mark */
const ends = mark => (mark.to === null ? [mark.from] : [mark.from, mark.to]);
/** @param {Mark} mark */
const shows = mark => !mark.minor || checkbox('others').checked;

/** @type {View} */
const view = {
  drawing: report.drawings[0], lanes: [], marks: [], steps: [],
  scale: makeScale([0], true), from: 0, to: 1, rows: new Map(), selected: null,
};

/**
 * openTimeline shows a finding's timeline, with its cause picked.
 * @param {Drawing} drawing
 */
function openTimeline(drawing) {
  const states = report.traces[drawing.trace].tracks;
  view.drawing = drawing;
  view.lanes = drawing.lanes.map(lane => (lane.state === undefined ? lane : {...lane, tracks: [...lane.tracks, ...states[lane.state]]}));
  view.marks = view.lanes.flatMap(lane => lane.tracks.flat()).sort((a, b) => a.from - b.from);
  view.marks.forEach((mark, id) => {
    Object.assign(mark, {id, matters: mark.changes?.some(change => drawing.changes.includes(change))});
  });
  view.steps = view.marks.filter(m => m.step).sort((a, b) => Number(a.step) - Number(b.step));
  view.selected = view.marks.find(m => m.kind === 'message') ?? view.marks.find(m => m.cause) ?? null;
  checkbox('others').checked = false;
  byId('others-label').hidden = !view.marks.some(m => m.minor);
  drawLegend(byId('legend'), view.marks);
  hideTip();
  rescale();
  if (view.selected) showMark(view.selected);
}

function render() {
  const width = chart.clientWidth;
  /** @type {Mapping} */
  const x = t => (view.scale.place(t) - view.from) / (view.to - view.from) * width;
  const [from, to] = [view.scale.time(view.from), view.scale.time(view.to)];
  const preferred = [...view.marks.filter(m => ['stale', 'broken', 'message'].includes(m.kind)), ...view.steps].filter(shows).flatMap(ends);
  const height = drawChart(byId('canvas'), {
    x, width, shows, lanes: view.lanes, rows: view.rows, selected: view.selected,
    ticks: ticks(view.scale, x, from, to, width, preferred),
  });
  chart.style.height = `${height}px`;
  Object.assign(chart.dataset, {from, to});
}

function rescale() {
  view.scale = makeScale([...view.drawing.focus, ...view.marks.filter(shows).flatMap(ends)], checkbox('to-scale').checked);
  byId('scale-note').hidden = view.scale.toScale;
  home();
}

/**
 * fit shows the positions between from and to, with a margin.
 * @param {number} from
 * @param {number} to
 */
function fit(from, to) {
  const margin = (to - from || view.scale.length) * Math.max(0.03, 22 / chart.clientWidth);
  // More is left on the right, where the last events have their labels.
  Object.assign(view, {from: from - margin, to: to + margin * (chart.clientWidth > 700 ? 5 : 1), rows: new Map()});
  render();
}

// home shows the failure.
function home() { fit(view.scale.place(view.drawing.focus[0]), view.scale.place(view.drawing.focus[1])); }

/**
 * move shows length of the scale, starting as near to from as keeps some of the history in sight.
 * @param {number} from
 * @param {number} length
 */
function move(from, length) {
  view.from = Math.min(Math.max(from, -length * 0.8), view.scale.length - length * 0.2);
  view.to = view.from + length;
  render();
}

// zoomCentre is the position of the selected mark if it is in sight, and otherwise the middle of the view.
function zoomCentre() {
  const middle = view.from + (view.to - view.from) / 2;
  if (!view.selected) return middle;
  const picked = view.scale.place(view.selected.from);
  return picked >= view.from && picked <= view.to ? picked : middle;
}

/**
 * zoom magnifies by factor, and keeps the position centre where it is.
 * @param {number} factor
 * @param {number} [centre]
 */
function zoom(factor, centre = zoomCentre()) {
  const length = view.to - view.from;
  const next = Math.min(Math.max(length / factor, view.scale.length * 1e-11), view.scale.length * 2);
  move(centre - (centre - view.from) * next / length, next);
}

function hideTip() { byId('tip').hidden = true; }

/**
 * showTip describes a mark beside a point of the window.
 * @param {Mark} mark
 * @param {number} left
 * @param {number} top
 */
function showTip(mark, left, top) {
  const tip = byId('tip');
  tip.hidden = false;
  describe(tip, mark);
  const frame = byId('frame').getBoundingClientRect();
  tip.style.left = `${Math.max(0, Math.min(left - frame.left + 12, frame.width - tip.offsetWidth))}px`;
  tip.style.top = `${top - frame.top + 16}px`;
}

/**
 * select shows a mark's details, and scrolls the window until neither hides the other.
 * @param {Mark} mark
 */
function select(mark) {
  view.selected = mark;
  showMark(mark);
  render();
  raiseDetails(chart.querySelector('.selected .target'));
}

/**
 * seek selects a mark that may be out of sight, and pans to its moment: a wait's end, or any other mark's start.
 * @param {Mark} mark
 */
function seek(mark) {
  const length = view.to - view.from;
  const at = view.scale.place(mark.kind === 'wait' ? (mark.to ?? mark.from) : mark.from);
  const margin = length * 12 / chart.clientWidth;
  if (at < view.from + margin || at > view.to - margin) view.from = at - length / 2;
  view.to = view.from + length;
  select(mark);
}

/**
 * advance selects the next or the previous of list, and shows its details beside it.
 * @param {Mark[]} list
 * @param {number} by
 */
function advance(list, by) {
  const at = view.selected ? list.indexOf(view.selected) : -1;
  const start = view.selected?.from ?? view.drawing.focus[0];
  const nearest = by > 0 ? list.find(m => m.from >= start) : list.findLast(m => m.from <= start);
  const mark = at < 0 ? (nearest ?? list[0]) : (list[at + by] ?? view.selected);
  if (!mark) return;
  seek(mark);
  const box = chart.querySelector('.selected .target')?.getBoundingClientRect();
  if (box) showTip(mark, box.left, box.bottom - 10);
}

/** @param {number} share */
const pan = share => move(view.from + (view.to - view.from) * share, view.to - view.from);
/** @type {Record<string, (event: KeyboardEvent) => void>} */
const KEYS = {
  'ArrowRight': event => (event.shiftKey ? pan(0.2) : advance(view.marks.filter(shows), 1)),
  'ArrowLeft': event => (event.shiftKey ? pan(-0.2) : advance(view.marks.filter(shows), -1)),
  'n': () => advance(view.steps, 1),
  'p': () => advance(view.steps, -1),
  '+': () => zoom(2),
  '=': () => zoom(2),
  '-': () => zoom(0.5),
  '0': home,
  'Escape': hideTip,
};
chart.addEventListener('keydown', event => {
  if (!KEYS[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  hideTip();
  KEYS[event.key](event);
});

/** @type {(event: Event) => Mark | undefined} */
const markUnder = event => view.marks[Number(closestTo(event, '[data-id]')?.dataset.id)];
/** @type {{x: number, from: number, mark?: Mark, moved: boolean} | null} */
let drag = null;
chart.addEventListener('pointerdown', event => {
  if (event.button !== 0) return;
  drag = {x: event.clientX, from: view.from, mark: markUnder(event), moved: false};
  chart.setPointerCapture(event.pointerId);
});
chart.addEventListener('pointermove', event => {
  const mark = markUnder(event);
  if (mark && !drag && event.pointerType === 'mouse') showTip(mark, event.clientX, event.clientY);
  else hideTip();
  if (!drag) return;
  // A press that moves only a few pixels is a click.
  drag.moved ||= Math.abs(event.clientX - drag.x) > 4;
  if (!drag.moved) return;
  const length = view.to - view.from;
  move(drag.from - (event.clientX - drag.x) / chart.clientWidth * length, length);
});
/** @type {Mark | undefined} */
let pressed;
chart.addEventListener('pointerup', () => {
  pressed = drag?.moved ? undefined : drag?.mark;
  drag = null;
});
// Picking waits for the click, which after a tap would otherwise land on the details that have just risen.
chart.addEventListener('click', () => {
  if (pressed) select(pressed);
  pressed = undefined;
});
chart.addEventListener('pointercancel', () => { drag = null; });
for (const name of ['pointerleave', 'blur']) chart.addEventListener(name, hideTip);
chart.addEventListener('wheel', event => {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  const share = (event.clientX - chart.getBoundingClientRect().left) / chart.clientWidth;
  zoom(2 ** (-event.deltaY / 150), view.from + share * (view.to - view.from));
}, {passive: false});

byId('zoom-in').addEventListener('click', () => zoom(2));
byId('zoom-out').addEventListener('click', () => zoom(0.5));
byId('home').addEventListener('click', home);
byId('all').addEventListener('click', () => {
  checkbox('others').checked = true;
  rescale();
  fit(0, view.scale.length);
});
for (const id of ['to-scale', 'others']) byId(id).addEventListener('change', rescale);
