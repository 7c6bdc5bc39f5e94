// This file keeps what the reader is looking at, and answers the keys, the pointer and the buttons.

const byId = id => document.getElementById(id);
const chart = byId('chart');
const marks = (timeline.lanes ?? []).flatMap(lane => lane.tracks.flat()).sort((a, b) => a.from - b.from);
marks.forEach((mark, id) => { mark.id = id; });
const steps = marks.filter(m => m.step).sort((a, b) => a.step - b.step);
const ends = mark => (mark.to === null ? [mark.from] : [mark.from, mark.to]);
const shows = mark => !mark.minor || byId('others').checked;

// from and to are the positions on the scale that fill the chart. rows has the
// number of rows that each track has taken since the view was last fitted.
const view = {scale: null, from: 0, to: 1, rows: new Map(), selected: null};

function render() {
  const width = chart.clientWidth;
  const x = t => (view.scale.place(t) - view.from) / (view.to - view.from) * width;
  const [from, to] = [view.scale.time(view.from), view.scale.time(view.to)];
  const preferred = [...marks.filter(m => ['stale', 'broken'].includes(m.kind)), ...steps].filter(shows).flatMap(ends);
  const height = drawChart(byId('canvas'), {
    x, width, shows, rows: view.rows, selected: view.selected, ticks: ticks(view.scale, x, from, to, width, preferred),
  });
  chart.style.height = height + 'px';
  Object.assign(chart.dataset, {from, to});
}

function rescale() {
  view.scale = makeScale([...timeline.focus, ...marks.filter(shows).flatMap(ends)], byId('to-scale').checked);
  byId('scale-note').hidden = view.scale.toScale;
  home();
}

// fit shows the positions between from and to, with a margin.
function fit(from, to) {
  const margin = (to - from || view.scale.length) * Math.max(0.03, 22 / chart.clientWidth);
  // More is left on the right, where the last events have their labels.
  Object.assign(view, {from: from - margin, to: to + margin * (chart.clientWidth > 700 ? 5 : 1), rows: new Map()});
  render();
}

// home shows the failure.
function home() { fit(...timeline.focus.map(view.scale.place)); }

// move shows length of the scale, starting as near to from as keeps some of the history in sight.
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

// zoom magnifies by factor, and keeps the position centre where it is.
function zoom(factor, centre = zoomCentre()) {
  const length = view.to - view.from;
  const next = Math.min(Math.max(length / factor, view.scale.length * 1e-11), view.scale.length * 2);
  move(centre - (centre - view.from) * next / length, next);
}

// put appends an HTML element. Its text is never parsed as markup.
function put(parent, tag, text) {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text ?? '';
  return element;
}

function describe(parent, mark) {
  parent.replaceChildren();
  put(put(parent, 'p'), 'strong', (mark.cause ? 'The cause: ' : '') + mark.title);
  for (const line of mark.details) put(parent, 'p', line);
}

function listMessages(parent, traffic) {
  put(parent, 'p', 'Messages of its process during this call:').className = 'quiet';
  const scroll = Object.assign(put(parent, 'div'), {className: 'scroll', tabIndex: 0});
  const table = put(scroll, 'table');
  const head = put(table, 'tr');
  for (const title of ['Sent', 'Arrived', 'Direction', 'Bytes', 'Legible text']) put(head, 'th', title);
  traffic.rows.forEach((cells, n) => {
    if (traffic.omitted && n === traffic.rows.length / 2) {
      const gap = put(put(table, 'tr'), 'td', `… ${traffic.omitted} more …`);
      gap.colSpan = cells.length;
    }
    const row = put(table, 'tr');
    for (const cell of cells) put(row, 'td', cell);
  });
}

function hideTip() { byId('tip').hidden = true; }

// showTip describes a mark beside a point of the window.
function showTip(mark, left, top) {
  const tip = byId('tip');
  tip.hidden = false;
  describe(tip, mark);
  const frame = byId('frame').getBoundingClientRect();
  tip.style.left = Math.max(0, Math.min(left - frame.left + 12, frame.width - tip.offsetWidth)) + 'px';
  tip.style.top = top - frame.top + 16 + 'px';
}

// select shows a mark's details, and brings the mark into sight.
function select(mark) {
  view.selected = mark;
  describe(byId('details'), mark);
  if (timeline.messages[mark.op]) listMessages(byId('details'), timeline.messages[mark.op]);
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

// advance selects the next or the previous of list, and shows its details beside it.
function advance(list, by) {
  const at = list.indexOf(view.selected);
  const firstOfFailure = list.find(m => m.from >= 0) ?? list[0];
  const mark = at < 0 ? firstOfFailure : (list[at + by] ?? view.selected);
  if (!mark) return;
  select(mark);
  const box = chart.querySelector('.selected .target')?.getBoundingClientRect();
  if (box) showTip(mark, box.left, box.bottom - 10);
}

const pan = share => move(view.from + (view.to - view.from) * share, view.to - view.from);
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

const markUnder = event => marks[event.target.closest('[data-id]')?.dataset.id];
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
  byId('others').checked = true;
  rescale();
  fit(0, view.scale.length);
});
for (const id of ['to-scale', 'others']) byId(id).addEventListener('change', rescale);
byId('steps').addEventListener('click', event => {
  const mark = steps.find(m => m.step === Number(event.target.closest('button')?.dataset.step));
  if (mark) select(mark);
});
// porcupine's page measures its text as it loads, so it must be in sight by then.
byId('porcupine').addEventListener('toggle', () => {
  const frame = byId('porcupine').querySelector('iframe');
  if (frame && !frame.srcdoc) frame.srcdoc = frame.dataset.page;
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
