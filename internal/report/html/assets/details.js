// This file shows the details of what the reader has picked.

// A call lists this many of its first messages, and as many of its last.
const LISTED = 20;

/**
 * describe writes a mark's title and its sentences.
 * @param {Element} parent
 * @param {Mark} mark
 */
function describe(parent, mark) {
  parent.replaceChildren();
  put(put(parent, 'p'), 'strong', (mark.cause ? 'The cause: ' : '') + mark.title);
  for (const line of mark.details) put(parent, 'p', line);
}

/**
 * listMessages lists a call's messages but for the routine ones, with a button that leads to them in the sequence diagram.
 * @param {Element} parent
 * @param {Traffic} traffic
 */
function listMessages(parent, traffic) {
  const all = traffic.events.map(n => diagram.events[n]);
  const events = all.some(notable) ? all.filter(notable) : all;
  const listed = new Set([...events.slice(0, LISTED), ...events.slice(-LISTED)]);
  put(parent, 'p', view.drawing.timed ? 'Messages of its process during this call:' : 'The messages of this call:', 'quiet');
  const list = put(parent, 'ol', '', 'events');
  for (const event of listed) writeEvent(put(list, 'li'), event, diagram.blamed.has(event));
  if (listed.size < all.length) put(parent, 'p', `Not listed: ${foldLabel(all.filter(e => !listed.has(e)))}.`, 'quiet');
  if (traffic.omitted) put(parent, 'p', `Its messages that this page leaves out: ${traffic.omitted}.`, 'quiet');
  if (events.length > 0) put(parent, 'button', 'Show in the sequence', 'action').addEventListener('click', () => goTo(events));
}

/**
 * beginDetails empties the details, and says which step, if any, they are to be of.
 * @param {number} [step]
 */
function beginDetails(step) {
  markCurrent(document.querySelectorAll('.steps button'), button => Number(button.dataset.step) === step);
  markCurrent(byId('events').querySelectorAll('button'), () => false);
  byId('sheet').scrollTop = 0;
  byId('details').replaceChildren();
  return byId('details');
}

function clearDetails() {
  put(beginDetails(), 'p', 'Pick a step, or anything in a picture.', 'quiet');
  lowerDetails();
}

/** @param {Mark} mark */
function showMark(mark) {
  const details = beginDetails(mark.step);
  describe(details, mark);
  const traffic = view.drawing.messages[mark.op];
  if (traffic) listMessages(details, traffic);
}

/** @param {Happening} event */
function showEvent(event) {
  const mark = view.steps.find(m => m.step === event.step?.number);
  if (mark) {
    showMark(mark);
    return;
  }
  const details = beginDetails();
  writeEvent(put(put(details, 'p'), 'div'), event, diagram.blamed.has(event));
  const sent = event.shape === 'arrival' ? event.at - event.took : event.at;
  if (event.shape === 'lost') put(details, 'p', `Written at ${clock(sent, 6)}. It never arrived.`);
  else if (event.to >= 0) put(details, 'p', `Sent at ${clock(sent, 6)}, and arrived at ${clock(sent + event.took, 6)}.`);
  for (const line of event.origin.split('\n')) put(details, 'p', line);
}

/**
 * raiseDetails brings the details into view, and scrolls until what they are of is in view too.
 * @param {Element | null} picked
 */
function raiseDetails(picked) {
  const sheet = byId('sheet');
  sheet.classList.add('open');
  if (!picked) return;
  const covers = getComputedStyle(sheet).position === 'fixed';
  const floor = (covers ? sheet.getBoundingClientRect().top : innerHeight) - 8;
  const box = picked.getBoundingClientRect();
  if (box.bottom > floor) scrollBy(0, Math.min(box.bottom - floor + 40, box.top - 8));
  else if (box.top < 0) scrollBy(0, box.top - 48);
  // Beside the pictures, the details begin below the steps, which may be at the foot of the window.
  const below = byId('details').getBoundingClientRect().top + 120 - innerHeight;
  if (!covers && below > 0) scrollBy(0, Math.min(below, picked.getBoundingClientRect().top - 8));
}

function lowerDetails() { byId('sheet').classList.remove('open'); }

byId('close').addEventListener('click', lowerDetails);
addEventListener('keydown', event => {
  if (event.key === 'Escape') lowerDetails();
});
