const ROW = 25;
const BAR = 20;
const BADGE = 19;
const MAX_ROWS = 5;

// Each kind of mark has a shape of its own, so that none is told by colour alone.
const GLYPHS = {
  read: 'M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0',
  write: 'M0-6 6 0 0 6-6 0Z',
  rejected: 'M-5-5 5 5M5-5-5 5',
  lost: 'M0-9 2.5-3 9-3 4 1.5 6 8 0 4-6 8-4 1.5-9-3-2.5-3Z',
  call: 'M-4-4h8v8h-8Z',
  expire: 'M-6-5h12L0 6Z',
};
const BANDS = ['overlap', 'broken', 'gap'];
// The label of these goes beside the bar when it does not fit inside.
const ALWAYS_LABELLED = ['fault', 'overlap', 'broken'];

// add is the only way that text enters the timeline, and it never parses it.
function add(parent, tag, attributes, text) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (text !== undefined) element.textContent = text;
  return parent.appendChild(element);
}

const ruler = document.createElement('canvas').getContext('2d');
function textWidth(text, kind) {
  ruler.font = (['lost', 'rejected', ...BANDS].includes(kind) ? '700 ' : '') + '12.5px system-ui, sans-serif';
  return ruler.measureText(text).width;
}

function drawShape(parent, kind, left, right, y) {
  if (GLYPHS[kind]) {
    if (right - left > 8) add(parent, 'path', {class: 'extent', d: `M${left} ${y}H${right}m0-4v8`});
    add(parent, 'path', {class: 'shape', d: GLYPHS[kind], transform: `translate(${left} ${y})`});
  } else if (kind === 'wait' || kind === 'refused') {
    add(parent, 'path', {class: 'shape', d: `M${left} ${y}H${Math.max(right, left + 2)}`});
    if (kind === 'refused') add(parent, 'path', {class: 'extent', d: `M${right} ${y - 6}v12`});
  } else if (BANDS.includes(kind)) {
    add(parent, 'path', {class: 'shape', d: `M${left} ${y + 13}v-4H${right}v4`});
  } else {
    add(parent, 'rect', {class: 'shape', x: left, y: y - BAR / 2, width: Math.max(right - left, 2), height: BAR, rx: ['lease', 'lapsed'].includes(kind) ? BAR / 2 : 0});
  }
}

// measure works out where a mark, its number and its label go, and the room that they take.
function measure(mark, x, width) {
  const left = Math.max(x(mark.from), -20);
  const right = mark.to === null ? width + 20 : Math.min(x(mark.to), width + 20);
  const box = {mark, left, right, start: left, end: right};
  const badge = mark.step ? BADGE : 0;
  const glyph = Boolean(GLYPHS[mark.kind]);
  const room = Math.min(right, width) - Math.max(left, 0) - 10 - badge;
  const inside = glyph ? undefined : (mark.kind === 'overlap' ? mark.labels.slice(0, 1) : mark.labels).find(label => textWidth(label, mark.kind) <= room);
  if (mark.kind === 'wait') {
    // The number goes on the grant, which is what the story tells of.
    return {...box, label: inside, labelAt: Math.max(left, 0) + 6, badgeAt: right - 9};
  }
  if (inside !== undefined || !glyph && !mark.step && !ALWAYS_LABELLED.includes(mark.kind)) {
    return {...box, label: inside, badgeAt: Math.max(left, 0) + 12, labelAt: Math.max(left, 0) + 6 + badge};
  }
  const edge = glyph ? left : right;
  const label = mark.labels.find(text => textWidth(text, mark.kind) + badge + 15 <= Math.max(width - edge, left)) ?? mark.labels.at(-1);
  const length = textWidth(label, mark.kind) + badge;
  const after = edge + 13 + length <= width || left < width - edge;
  const at = after ? Math.max(edge + 13, 2) : left - 13 - length;
  return {...box, label, badgeAt: at + 8, labelAt: at + badge, start: Math.min(left - 7, at), end: Math.max(right, left + 7, at + length + 4)};
}

// stack gives each box a row in which it meets no other. Where there are too
// many, the story's own keep their labels and the rest share the first row.
function stack(boxes) {
  const rows = [];
  const rank = box => (box.mark.step || ['lost', 'broken'].includes(box.mark.kind) ? 0 : 1);
  const crowded = boxes.length > 24;
  for (const box of boxes.toSorted((a, b) => (crowded ? rank(a) - rank(b) : 0) || a.mark.from - b.mark.from)) {
    const free = row => row.every(other => other.end <= box.start + 0.01 || box.end <= other.start + 0.01);
    box.row = rows.findIndex(free);
    if (box.row < 0 && rows.length < (crowded && rank(box) && GLYPHS[box.mark.kind] ? 2 : MAX_ROWS)) box.row = rows.push([]) - 1;
    if (box.row < 0) Object.assign(box, {row: Math.min(1, rows.length - 1), label: undefined});
    else rows[box.row].push(box);
  }
  return rows.length;
}

function drawMark(parent, box, selected) {
  const {mark, y} = box;
  const group = add(parent, 'g', {class: `mark ${mark.kind}${mark.cause ? ' cause' : ''}${mark === selected ? ' selected' : ''}`, 'data-id': mark.id});
  drawShape(group, mark.kind, box.left, box.right, y);
  if (box.label) {
    add(group, 'rect', {class: 'backing', x: box.labelAt - 2, y: y - 7.5, width: textWidth(box.label, mark.kind) + 4, height: 15, rx: 2});
    add(group, 'text', {class: 'label', x: box.labelAt, y}, box.label);
  }
  const [start, end] = box.label ? [box.start, box.end] : [box.left - 2, box.right + 2];
  add(group, 'rect', {class: 'target', rx: 4, x: start - 1, y: y - ROW / 2 + 1, width: Math.max(end - start + 2, 6), height: ROW - 2});
  return group;
}

function drawNumber(parent, box) {
  const {mark, y} = box;
  const at = Math.max(box.badgeAt, 9);
  const group = add(parent, 'g', {class: `mark step${mark.cause ? ' cause' : ''}`, 'data-id': mark.id, 'data-step': mark.step});
  add(group, 'rect', {class: 'step-disc', x: at - 8.5, y: y - 8.5, width: 17, height: 17, rx: mark.cause ? 2 : 8.5});
  add(group, 'text', {class: 'step-number', x: at, y}, mark.step);
}

// layOut places every visible mark. A track never shrinks while the reader pans, so the lanes stay put.
function layOut(view, heads) {
  const boxes = [];
  let y = 24;
  for (const lane of timeline.lanes) {
    const tracks = lane.tracks.filter(track => track.some(view.shows));
    if (tracks.length > 0 && lane.name) {
      heads.push({lane, y});
      y += 24;
    }
    for (const track of tracks) {
      const seen = track.filter(m => view.shows(m) && view.x(m.from) <= view.width && (m.to === null || view.x(m.to) >= 0));
      const placed = seen.map(m => measure(m, view.x, view.width));
      const rows = Math.max(stack(placed), view.rows.get(track) ?? 0);
      view.rows.set(track, rows);
      for (const box of placed) boxes.push(Object.assign(box, {lane, y: y + box.row * ROW + ROW / 2}));
      y += rows * ROW;
    }
    if (tracks.length > 0) y += 5;
  }
  return {boxes, height: y + 2};
}

// drawLinks joins each write to its arrival at the resource.
function drawLinks(parent, boxes) {
  const sent = new Map();
  for (const box of boxes.filter(b => ['write', 'rejected', 'lost'].includes(b.mark.kind))) {
    const from = sent.get(box.mark.op);
    if (from) add(parent, 'line', {class: 'link', x1: Math.min(from.right, box.left), y1: from.y, x2: box.left, y2: box.y});
    else sent.set(box.mark.op, box);
  }
}

// drawChart fills canvas, and returns the height that it needs.
function drawChart(canvas, view) {
  const heads = [];
  const {boxes, height} = layOut(view, heads);
  canvas.replaceChildren();
  for (const tick of view.ticks) {
    const half = textWidth(tick.label) / 2 + 2;
    add(canvas, 'path', {class: 'grid', d: `M${tick.x} 20V${height}`});
    add(canvas, 'text', {class: 'tick', x: Math.min(Math.max(tick.x, half), view.width - half), y: 11, 'text-anchor': 'middle'}, tick.label);
  }
  for (const box of boxes.filter(b => BANDS.includes(b.mark.kind))) {
    add(canvas, 'rect', {class: `band ${box.mark.kind}`, x: box.left, y: box.y + 9, width: Math.max(box.right - box.left, 1), height});
  }
  drawLinks(canvas, boxes);
  for (const {lane, y} of heads) {
    add(canvas, 'path', {class: 'lane-rule', d: `M0 ${y + 0.5}H${view.width}`});
    const text = add(canvas, 'text', {class: 'lane-name halo', x: 8, y: y + 13}, lane.name);
    add(text, 'tspan', {class: 'lane-note', dx: 8}, lane.note);
  }
  for (const box of boxes) drawMark(canvas, box, view.selected);
  for (const box of boxes.filter(b => b.mark.step)) drawNumber(canvas, box);
  return height;
}

function drawLegend(list, marks) {
  for (const [kind, meaning] of timeline.legend.filter(([k]) => marks.some(m => m.kind === k))) {
    const item = list.appendChild(document.createElement('li'));
    const [left, right] = GLYPHS[kind] ? [10, 10] : [2, 32];
    const swatch = add(item, 'svg', {width: GLYPHS[kind] ? 20 : 34, height: 24, 'aria-hidden': true});
    drawShape(add(swatch, 'g', {class: kind}), kind, left, right, 12);
    item.append(meaning);
  }
}
