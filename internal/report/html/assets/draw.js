// This file draws the boxes of layout.js as SVG.

/**
 * @param {Element} parent
 * @param {string} kind
 * @param {number} left
 * @param {number} right
 * @param {number} y
 */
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
    const rx = ['lease', 'lapsed', 'entry', 'queued'].includes(kind) ? BAR / 2 : 0;
    add(parent, 'rect', {class: 'shape', x: left, y: y - BAR / 2, width: Math.max(right - left, 2), height: BAR, rx});
  }
}

/**
 * @param {Element} parent
 * @param {Box} box
 * @param {Mark | null} selected
 */
function drawMark(parent, box, selected) {
  const {mark, y} = box;
  const group = add(parent, 'g', {class: `mark ${mark.kind}`, 'data-id': mark.id});
  if (mark.cause) group.classList.add('cause');
  if (mark.matters) group.classList.add('matters');
  if (mark === selected) group.classList.add('selected');
  drawShape(group, mark.kind, box.left, box.right, y);
  box.lines.forEach((line, n) => {
    const middle = y + (box.drop + n) * ROW;
    const width = textWidth(line, fontOf(mark)) + 4;
    const className = box.drop > 0 || box.labelAt > box.right || box.labelAt < box.left ? 'backing outside' : 'backing';
    add(group, 'rect', {class: className, x: box.labelAt - 2, y: middle - 7.5, width, height: 15, rx: 2});
    add(group, 'text', {class: 'label', x: box.labelAt, y: middle}, line);
  });
  // The target is what the pointer can pick.
  const [start, end] = box.lines.length > 0 ? [box.start, box.end] : [box.left - 2, box.right + 2];
  const width = Math.max(end - start + 2, 6);
  add(group, 'rect', {class: 'target', rx: 4, x: start - 1, y: y - ROW / 2 + 1, width, height: heightOf(box) * ROW - 2});
}

/**
 * drawNumber draws a step's number: in a square for the cause, and otherwise in a circle.
 * @param {Element} parent
 * @param {Box} box
 */
function drawNumber(parent, box) {
  const {mark, badgeAt: at} = box;
  const y = box.y + box.drop * ROW;
  const step = String(mark.step);
  const group = add(parent, 'g', {class: `mark step${mark.cause ? ' cause' : ''}`, 'data-id': mark.id, 'data-step': step});
  add(group, 'rect', {class: 'step-disc', x: at - 8.5, y: y - 8.5, width: 17, height: 17, rx: mark.cause ? 2 : 8.5});
  add(group, 'text', {class: 'step-number', x: at, y}, step);
}

/**
 * drawLinks joins each write to its arrival at the resource.
 * @param {Element} parent
 * @param {Box[]} boxes
 */
function drawLinks(parent, boxes) {
  /** @type {Map<number, Box>} */
  const sent = new Map();
  for (const box of boxes.filter(b => ['write', 'rejected', 'lost'].includes(b.mark.kind))) {
    const from = sent.get(box.mark.op);
    if (from) add(parent, 'line', {class: 'link', x1: Math.min(from.right, box.left), y1: from.y, x2: box.left, y2: box.y});
    else sent.set(box.mark.op, box);
  }
}

/**
 * drawChart fills canvas, and returns the height that it needs.
 * @param {Element} canvas
 * @param {Frame} frame
 * @returns {number}
 */
function drawChart(canvas, frame) {
  const {boxes, headings, height} = layOut(frame);
  canvas.replaceChildren();
  for (const tick of frame.ticks) {
    add(canvas, 'path', {class: 'grid', d: `M${tick.x} 20V${height}`});
    add(canvas, 'text', {class: 'tick', x: tick.labelAt, y: 11, 'text-anchor': 'middle'}, tick.label);
  }
  for (const box of boxes.filter(b => BANDS.includes(b.mark.kind))) {
    const width = Math.max(box.right - box.left, 1);
    add(canvas, 'rect', {class: `band ${box.mark.kind}`, x: box.left, y: box.y + 9, width, height});
  }
  drawLinks(canvas, boxes);
  for (const {top, texts} of headings) {
    add(canvas, 'path', {class: 'lane-rule', d: `M0 ${top + 0.5}H${frame.width}`});
    for (const {text, isName, x, y} of texts) {
      const width = textWidth(text, isName ? HEADING : PLAIN);
      add(canvas, 'rect', {class: 'backing', x: x - 2, y: y - 8, width: text ? width + 4 : 0, height: 16, rx: 2});
      add(canvas, 'text', {class: isName ? 'lane-name' : 'lane-note', x, y}, text);
    }
  }
  for (const box of boxes) drawMark(canvas, box, frame.selected);
  for (const box of boxes.filter(b => b.mark.step)) drawNumber(canvas, box);
  return height;
}

/**
 * drawLegend explains the kinds of mark that are among marks.
 * @param {Element} list
 * @param {Mark[]} marks
 */
function drawLegend(list, marks) {
  list.replaceChildren();
  for (const [kind, meaning] of report.legend.filter(([k]) => marks.some(m => m.kind === k))) {
    const item = put(list, 'li');
    const [left, right] = GLYPHS[kind] ? [10, 10] : [2, 32];
    const swatch = add(item, 'svg', {width: GLYPHS[kind] ? 20 : 34, height: 24, 'aria-hidden': true});
    drawShape(add(swatch, 'g', {class: kind}), kind, left, right, 12);
    item.append(meaning);
  }
}
