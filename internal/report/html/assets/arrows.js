// This file draws the lifelines and the arrows of the sequence diagram. They keep to a gutter
// at the left of the rows, so no arrow ever crosses a word.

// The least and the most pixels between two lifelines, and the most of the diagram's width that they all take.
const MIN_COLUMN = 16;
const MAX_COLUMN = 84;
const GUTTER_SHARE = 0.4;

/**
 * placeParties gives a column to each party of the events that are shown: the nodes by name, and then the servers.
 * Those for which there is no room share one. It writes the columns' names, and returns each party's position.
 * @param {Happening[]} shown
 * @returns {Map<number, number>}
 */
function placeParties(shown) {
  const {parties} = diagram;
  const width = byId('sequence').clientWidth;
  const wanted = [...new Set([...diagram.blamed, ...shown].flatMap(e => [e.from, e.to]))].filter(n => n >= 0);
  const most = Math.max(3, Math.floor(width / 2 / MIN_COLUMN));
  const own = wanted.length > most ? wanted.slice(0, most - 1) : wanted;
  const byName = new Intl.Collator('en', {numeric: true}).compare;
  const nodes = own.filter(n => !parties[n].server).sort((a, b) => byName(parties[a].name, parties[b].name));
  const servers = own.filter(n => parties[n].server).sort((a, b) => a - b);
  const others = wanted.slice(own.length);
  const columns = [
    ...nodes.map(n => ({...parties[n], members: [n]})),
    ...(others.length > 0 ? [{name: 'others', server: false, members: others}] : []),
    ...servers.map(n => ({...parties[n], members: [n]})),
  ];
  const column = Math.floor(Math.max(MIN_COLUMN, Math.min(MAX_COLUMN, width * GUTTER_SHARE / columns.length, width / 11)));
  byId('sequence').style.setProperty('--column', `${column}px`);
  byId('sequence').style.setProperty('--gutter', `${column * columns.length}px`);
  const head = byId('parties');
  head.replaceChildren();
  for (const {name, server} of columns) put(put(head, 'div', '', server ? 'server' : ''), 'span', name);
  const longest = Math.max(...columns.map(c => textWidth(c.name, BOLD)));
  head.classList.toggle('upright', longest > column - 4);
  head.classList.toggle('tall', longest > 120);
  return new Map(columns.flatMap((c, n) => c.members.map(party => [party, (n + 0.5) * column])));
}

/**
 * drawArrow draws an arrow from one point to another. Its tip is a head, a cross for what was lost, or a bar for a connection's end.
 * @param {string} className
 * @param {Point} from
 * @param {Point} to
 * @param {'head' | 'cross' | 'bar'} tip
 */
function drawArrow(className, from, to, tip) {
  const tips = {head: 'M-6-3.5 0 0-6 3.5', cross: 'M-4-4 4 4M4-4-4 4', bar: 'M-2-5V5'};
  const degrees = Math.atan2(to.y - from.y, to.x - from.x) * 180 / Math.PI;
  add(byId('arrows'), 'path', {class: className, d: `M${from.x} ${from.y}L${to.x} ${to.y}`});
  add(byId('arrows'), 'path', {class: `${className} tip`, d: tips[tip], transform: `translate(${to.x} ${to.y}) rotate(${degrees})`});
}

/**
 * drawMessage draws the arrows of one row. A departure's arrow slants down to the row of its arrival.
 * @param {Happening} event
 * @param {Map<number, number>} xs
 * @param {(event: Happening) => number} y
 */
function drawMessage(event, xs, y) {
  const from = {x: xs.get(event.from) ?? 0, y: y(event)};
  const to = {x: xs.get(event.to) ?? 0, y: from.y};
  const isReply = diagram.parties[event.from].server;
  const classes = [event.shape, isReply ? 'reply' : 'request'];
  if (event.shape !== 'arrow') classes.push('troubled');
  if (diagram.blamed.has(event)) classes.push('blamed');
  const tip = event.tags.includes('close') ? 'bar' : 'head';
  if (event.shape === 'lost') drawArrow(classes.join(' '), from, {x: from.x + (to.x - from.x) * 0.6, y: to.y}, 'cross');
  if (event.shape === 'arrow') drawArrow(classes.join(' '), from, to, tip);
  if (event.shape === 'departure') drawArrow(classes.join(' '), from, {x: to.x, y: y(diagram.events[event.until])}, tip);
  if (event.answer && !isReply) drawArrow('reply', {x: to.x, y: to.y + 12}, {x: from.x, y: to.y + 12}, 'head');
}

function drawArrows() {
  const canvas = byId('arrows');
  canvas.replaceChildren();
  const shown = diagram.rows.filter(row => !row.folded).map(row => row.events[0]);
  const xs = placeParties(shown);
  const height = byId('events').offsetHeight;
  /** @type {Map<Happening, number>} */
  const ys = new Map();
  for (const {events, element} of diagram.rows) {
    const y = element.offsetTop + 15.5;
    for (const event of events) ys.set(event, y);
  }
  /** @param {Happening} event */
  const y = event => ys.get(event) ?? height;
  for (const x of new Set(xs.values())) add(canvas, 'path', {class: 'lifeline', d: `M${x} 0V${height}`});
  for (const event of shown.filter(e => xs.has(e.from))) {
    const at = `M${xs.get(event.from)} ${y(event)}`;
    const end = event.until < 0 ? y(event) : y(diagram.events[event.until]);
    if (event.to >= 0) drawMessage(event, xs, y);
    else if (event.shape === 'fault') add(canvas, 'path', {class: 'struck', d: `${at}m0-6V${end + 6}`});
    else if (event.shape !== 'healed') add(canvas, 'path', {class: 'state', d: `${at}m-3.5-3.5h7v7h-7Z`});
  }
}
