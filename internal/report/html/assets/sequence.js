// This file keeps which events the sequence diagram shows, and folds the others. A folded event has no element.

// The most rows that one fold opens, and that the button opens around the cause.
const FOLD_ROWS = 60;
const MANY_ROWS = 500;
// The most faults and changes of role that the diagram opens on.
const OPENING_FAULTS = 12;

/** @type {Diagram} */
const diagram = {parties: [], events: [], order: [], opening: [], blamed: new Set(), shown: new Set(), rows: []};

/** @param {Drawing} drawing */
function openSequence(drawing) {
  const events = eventsOf(drawing);
  const story = drawing.steps.filter(step => step.at !== null).map(storyEvent);
  const mattering = drawing.opening.map(n => events[n]);
  const end = drawing.origin * 1e9 + drawing.focus[1];
  const faults = events.filter(e => ['fault', 'role'].includes(e.shape) && e.at <= end).slice(-OPENING_FAULTS);
  const heals = faults.map(e => events[e.until]).filter(e => e && e.at <= end);
  Object.assign(diagram, {
    events, parties: report.traces[drawing.trace].parties, blamed: new Set(drawing.blamed.map(n => events[n])),
    order: [...events, ...story].sort((a, b) => a.at - b.at), opening: [...mattering, ...faults, ...heals, ...story],
  });
  byId('messages').hidden = !events.some(e => e.to >= 0);
  showOnly(diagram.opening);
}

/** @param {Happening[]} events */
function showOnly(events) {
  diagram.shown = new Set();
  show(events);
}

/**
 * show adds events to the diagram. A departure brings its arrival, and an arrival its departure.
 * @param {Happening[]} events
 */
function show(events) {
  const {shown} = diagram;
  for (const event of events) shown.add(event);
  for (const departure of diagram.events.filter(e => e.shape === 'departure')) {
    const arrival = diagram.events[departure.until];
    if (shown.has(departure) || shown.has(arrival)) shown.add(departure).add(arrival);
  }
  listRows();
  drawArrows();
}

// listRows gives a row to each event that is shown, and to each run of the others.
function listRows() {
  const list = byId('events');
  list.replaceChildren();
  diagram.rows = [];
  for (const event of diagram.order) {
    const last = diagram.rows.at(-1);
    const folded = !diagram.shown.has(event);
    if (folded && last?.folded) last.events.push(event);
    else diagram.rows.push({events: [event], folded, element: put(put(list, 'li'), 'button')});
  }
  for (const {events, folded, element} of diagram.rows) {
    if (!folded) {
      writeEvent(element, events[0], diagram.blamed.has(events[0]));
      continue;
    }
    element.className = 'fold';
    element.toggleAttribute('disabled', events.every(e => e.shape === 'gap'));
    put(element, 'span', `⋯ ${foldLabel(events)}`);
  }
}

/**
 * foldLabel counts the events of a fold: "3 messages, 12 heartbeats".
 * @param {Happening[]} events
 * @returns {string}
 */
function foldLabel(events) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const {group, count} of events) counts.set(group, (counts.get(group) ?? 0) + count);
  return [...counts].map(([group, count]) => {
    const plural = count === 1 ? '' : 's';
    return group === 'gap' ? `${count} message${plural} left out of this page` : `${count} ${group}${plural}`;
  }).join(', ');
}

/** @param {Happening} event */
const notable = event => !event.routine && event.shape !== 'gap';

/**
 * endsOf returns the first and the last of events, if there are too many to open at once.
 * @param {Happening[]} events
 */
const endsOf = events => events.filter((_, n) => n < FOLD_ROWS / 2 || n >= events.length - FOLD_ROWS / 2);

/**
 * unfold shows a fold's notable events or, if it has none, its routine ones. The first of them gets the focus.
 * @param {Happening[]} events
 */
function unfold(events) {
  const opened = endsOf(events.some(notable) ? events.filter(notable) : events.filter(e => e.shape !== 'gap'));
  show(opened);
  rowOf(opened[0])?.focus({preventScroll: true});
}

/** @param {Happening} event */
const rowOf = event => diagram.rows.find(row => !row.folded && row.events[0] === event)?.element;

/**
 * goTo shows some events, and scrolls to the first.
 * @param {Happening[]} events
 */
function goTo(events) {
  show(endsOf(events));
  lowerDetails();
  rowOf(events[0])?.scrollIntoView({block: 'center'});
  rowOf(events[0])?.focus({preventScroll: true});
}

byId('events').addEventListener('click', click => {
  const button = closestTo(click, 'button');
  const row = diagram.rows.find(r => r.element === button);
  if (!row) return;
  if (row.folded) {
    unfold(row.events);
    return;
  }
  showEvent(row.events[0]);
  markCurrent([row.element], () => true);
  raiseDetails(row.element);
});
byId('few').addEventListener('click', () => showOnly(diagram.opening));
byId('many').addEventListener('click', () => {
  const closed = diagram.order.filter(e => notable(e) && !diagram.shown.has(e));
  const centre = ([...diagram.blamed][0] ?? diagram.opening[0])?.at ?? 0;
  show(closed.sort((a, b) => Math.abs(a.at - centre) - Math.abs(b.at - centre)).slice(0, MANY_ROWS));
});
