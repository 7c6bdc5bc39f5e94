// This file keeps what the reader is looking at, and answers the keys, the pointer and the buttons.

/** @param {string} id names an element of report.html */
const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
const checkbox = id => /** @type {HTMLInputElement} */ (byId(id));
/** @type {(event: Event, selector: string) => HTMLElement | null} */
const closestTo = (event, selector) => /** @type {Element} */ (event.target).closest(selector);

const chart = byId('chart');
const marks = (timeline.lanes ?? []).flatMap(lane => lane.tracks.flat()).sort((a, b) => a.from - b.from);
marks.forEach((mark, id) => { mark.id = id; });
const steps = marks.filter(m => m.step).sort((a, b) => Number(a.step) - Number(b.step));
/** @param {Mark} mark */
const ends = mark => (mark.to === null ? [mark.from] : [mark.from, mark.to]);
/** @param {Mark} mark */
const shows = mark => !mark.minor || checkbox('others').checked;

/** @type {View} */
const view = {scale: makeScale(timeline.focus, true), from: 0, to: 1, rows: new Map(), selected: null};

function render() {
  const width = chart.clientWidth;
  /** @type {Mapping} */
  const x = t => (view.scale.place(t) - view.from) / (view.to - view.from) * width;
  const [from, to] = [view.scale.time(view.from), view.scale.time(view.to)];
  const preferred = [...marks.filter(m => ['stale', 'broken'].includes(m.kind)), ...steps].filter(shows).flatMap(ends);
  const height = drawChart(byId('canvas'), {
    x, width, shows, rows: view.rows, selected: view.selected, ticks: ticks(view.scale, x, from, to, width, preferred),
  });
  chart.style.height = `${height}px`;
  Object.assign(chart.dataset, {from, to});
}

function rescale() {
  view.scale = makeScale([...timeline.focus, ...marks.filter(shows).flatMap(ends)], checkbox('to-scale').checked);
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
function home() { fit(view.scale.place(timeline.focus[0]), view.scale.place(timeline.focus[1])); }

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

/**
 * put appends an HTML element. Its text is never parsed as markup.
 * @param {Element} parent
 * @param {string} tag
 * @param {string} [text]
 * @returns {HTMLElement}
 */
function put(parent, tag, text) {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text ?? '';
  return element;
}

/**
 * @param {Element} parent
 * @param {Mark} mark
 */
function describe(parent, mark) {
  parent.replaceChildren();
  put(put(parent, 'p'), 'strong', (mark.cause ? 'The cause: ' : '') + mark.title);
  for (const line of mark.details) put(parent, 'p', line);
}

/**
 * @param {Element} parent
 * @param {Traffic} traffic
 */
function listMessages(parent, traffic) {
  put(parent, 'p', 'Messages of its process during this call:').className = 'quiet';
  const scroll = Object.assign(put(parent, 'div'), {className: 'scroll', tabIndex: 0});
  const table = put(scroll, 'table');
  const head = put(table, 'tr');
  for (const title of ['Sent', 'Arrived', 'Direction', 'Bytes', 'Legible text']) put(head, 'th', title);
  traffic.rows.forEach((cells, n) => {
    if (traffic.omitted && n === traffic.rows.length / 2) {
      const gap = put(put(table, 'tr'), 'td', `… ${traffic.omitted} more …`);
      gap.setAttribute('colspan', String(cells.length));
    }
    const row = put(table, 'tr');
    for (const cell of cells) put(row, 'td', cell);
  });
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
 * select shows a mark's details, and brings the mark into sight.
 * @param {Mark} mark
 */
function select(mark) {
  view.selected = mark;
  describe(byId('details'), mark);
  const traffic = timeline.messages[mark.op];
  if (traffic) listMessages(byId('details'), traffic);
  for (const button of byId('steps').querySelectorAll('button')) {
    if (Number(button.dataset.step) === mark.step) button.setAttribute('aria-current', 'step');
    else button.removeAttribute('aria-current');
  }
  const length = view.to - view.from;
  const start = view.scale.place(mark.from);
  const endsBeforeView = mark.to !== null && view.scale.place(mark.to) < view.from;
  const hidden = endsBeforeView || start > view.to;
  move(hidden ? start - length / 2 : view.from, length);
}

/**
 * advance selects the next or the previous of list, and shows its details beside it.
 * @param {Mark[]} list
 * @param {number} by
 */
function advance(list, by) {
  const at = view.selected ? list.indexOf(view.selected) : -1;
  const firstOfFailure = list.find(m => m.from >= 0) ?? list[0];
  const mark = at < 0 ? firstOfFailure : (list[at + by] ?? view.selected);
  if (!mark) return;
  select(mark);
  const box = chart.querySelector('.selected .target')?.getBoundingClientRect();
  if (box) showTip(mark, box.left, box.bottom - 10);
}

/** @param {number} share */
const pan = share => move(view.from + (view.to - view.from) * share, view.to - view.from);
/** @type {Record<string, (event: KeyboardEvent) => void>} */
const KEYS = {
  'ArrowRight': event => (event.shiftKey ? pan(0.2) : advance(marks.filter(shows), 1)),
  'ArrowLeft': event => (event.shiftKey ? pan(-0.2) : advance(marks.filter(shows), -1)),
  'n': () => advance(steps, 1),
  'p': () => advance(steps, -1),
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
const markUnder = event => marks[Number(closestTo(event, '[data-id]')?.dataset.id)];
/** @type {{x: number, from: number, mark?: Mark, moved: boolean} | null} */
let drag = null;
chart.addEventListener('pointerdown', event => {
  if (event.button !== 0) return;
  drag = {x: event.clientX, from: view.from, mark: markUnder(event), moved: false};
  chart.setPointerCapture(event.pointerId);
});
chart.addEventListener('pointermove', event => {
  const mark = markUnder(event);
  if (mark && !drag) showTip(mark, event.clientX, event.clientY);
  else hideTip();
  if (!drag) return;
  // A press that moves only a few pixels is a click.
  drag.moved ||= Math.abs(event.clientX - drag.x) > 4;
  if (!drag.moved) return;
  const length = view.to - view.from;
  move(drag.from - (event.clientX - drag.x) / chart.clientWidth * length, length);
});
chart.addEventListener('pointerup', () => {
  if (drag?.mark && !drag.moved) select(drag.mark);
  drag = null;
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
byId('steps').addEventListener('click', event => {
  const mark = steps.find(m => m.step === Number(closestTo(event, 'button')?.dataset.step));
  if (mark) select(mark);
});
// porcupine's page measures its text as it loads, so it must be in sight by then.
byId('porcupine').addEventListener('toggle', () => {
  const frame = byId('porcupine').querySelector('iframe');
  if (frame && !frame.srcdoc) frame.srcdoc = frame.dataset.page ?? '';
});
addEventListener('resize', () => {
  view.rows = new Map();
  render();
});

byId('others-label').hidden = !marks.some(m => m.minor);
drawLegend(byId('legend'), marks);
rescale();
const cause = steps.find(m => m.cause);
if (cause) select(cause);
