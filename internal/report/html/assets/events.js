// This file unpacks a case's events, and writes one in words.

/** @type {Map<Excerpt, Happening[]>} */
const unpacked = new Map();

/**
 * eventsOf returns the events of a drawing's case. event.go packs them.
 * @param {Drawing} drawing
 * @returns {Happening[]}
 */
function eventsOf(drawing) {
  const excerpt = report.traces[drawing.trace];
  const {words, rows} = excerpt.events;
  const events = unpacked.get(excerpt) ?? rows.map(row => {
    const [shape, at, from, to, who, text, answer, tags, note, origin, took, group, count, routine, until] = row;
    return {
      shape: words[shape], at, from, to, who: words[who], text: words[text], answer: words[answer],
      tags: words[tags] ? words[tags].split(',') : [], note: words[note], origin: words[origin], took,
      group: words[group], count, routine: routine === 1, until,
    };
  });
  unpacked.set(excerpt, events);
  return events;
}

/**
 * storyEvent returns a step of the story as an event.
 * @param {Step} step
 * @returns {Happening}
 */
function storyEvent(step) {
  return {
    shape: 'story', at: step.at ?? 0, from: -1, to: -1, who: '', text: step.what, answer: '', tags: [], note: '', origin: '',
    took: 0, group: 'step', count: 1, routine: false, until: -1, step,
  };
}

/**
 * clock writes an event's time.
 * @param {number} at
 * @param {number} [decimals]
 */
function clock(at, decimals = 3) { return `${(at / 1e9).toFixed(decimals).replace(/^-(?=[0.]*$)/, '')}s`; }

/**
 * writeEvent fills element with an event's words, as finding.html does for a cause's list.
 * @param {HTMLElement} element
 * @param {Happening} event
 * @param {boolean} blamed
 */
function writeEvent(element, event, blamed) {
  element.classList.add('event', event.shape);
  element.classList.toggle('cause', blamed || Boolean(event.step?.cause));
  if (event.step) {
    put(element, 'span', clock(event.at), 'when');
    put(element, 'span', String(event.step.number), 'number');
    put(element, 'span', ` ${event.text}`, 'line');
    return;
  }
  const caption = put(element, 'span', '', 'caption');
  put(caption, 'span', clock(event.at), 'when');
  caption.append(` ${event.who} `);
  for (const tag of event.tags) put(caption, 'span', tag, 'badge tag').after(' ');
  if (blamed) put(caption, 'strong', 'the cause', 'badge blame');
  const line = put(element, 'span', `${event.text} `, 'line');
  if (event.answer) put(line, 'span', `→ ${event.answer} `, 'answer');
  if (event.note) put(element, 'span', event.note, 'note');
}
