// This file maps times to positions, and picks the times that the axis labels.
// A time is in nanoseconds after the origin of the open finding's drawing.

// Unless the scale is even, a gap's width is its length to this power.
const COMPRESSION = 0.27;

/**
 * interpolate returns the piecewise linear function that maps each of from, which
 * is sorted, to the same element of to. It extends the first piece and the last.
 * @param {number[]} from
 * @param {number[]} to
 * @returns {Mapping}
 */
function interpolate(from, to) {
  return value => {
    let low = 0;
    let high = from.length - 1;
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (from[middle] <= value) low = middle;
      else high = middle;
    }
    return to[low] + (to[high] - to[low]) * (value - from[low]) / (from[high] - from[low] || 1);
  };
}

/**
 * makeScale returns a scale, whose place maps a time to a position and whose time
 * maps it back. A lock's calls take a millisecond and its leases half a minute, so
 * unless it is to scale, each gap between two events gets a width that grows much
 * more slowly than its length.
 * @param {number[]} times
 * @param {boolean} toScale
 * @returns {Scale}
 */
function makeScale(times, toScale) {
  const knots = [...new Set(times)].sort((a, b) => a - b);
  if (knots.length < 2) knots.push(knots[0] + 1);
  const places = [0];
  for (let i = 1; i < knots.length; i++) {
    places.push(places[i - 1] + (knots[i] - knots[i - 1]) ** (toScale ? 1 : COMPRESSION));
  }
  const length = places[places.length - 1];
  return {knots, toScale, length, place: interpolate(knots, places), time: interpolate(places, knots)};
}

/**
 * roundTimes returns up to count + 1 times between from and to, at a round step.
 * @param {number} from
 * @param {number} to
 * @param {number} count
 * @returns {number[]}
 */
function roundTimes(from, to, count) {
  const leastStep = Math.max((to - from) / count, 1);
  const unit = 10 ** Math.floor(Math.log10(leastStep));
  const step = unit * ([1, 2, 5].find(n => n * unit >= leastStep) ?? 10);
  const offset = view.drawing.origin * 1e9 % step;
  const first = Math.ceil((from + offset) / step) * step - offset;
  return Array.from({length: count + 1}, (_, n) => first + n * step).filter(t => t <= to);
}

/**
 * seconds writes a time as the history has it, and never as minus zero.
 * @param {number} t
 * @param {number} decimals
 */
function seconds(t, decimals) { return (view.drawing.origin + t / 1e9).toFixed(decimals).replace(/^-(?=[0.]*$)/, ''); }

/**
 * tickLabel writes t with the fewest decimals that tell it from the other ticks, and
 * from zero. If exact is set, it uses as many more as t has.
 * @param {number} t
 * @param {number[]} all
 * @param {boolean} exact
 * @returns {string}
 */
function tickLabel(t, all, exact) {
  /** @param {number} decimals */
  const ambiguous = decimals => all.some(other => other !== t && seconds(other, decimals) === seconds(t, decimals));
  /** @param {number} decimals */
  const readsAsZero = decimals => Number(seconds(t, decimals)) === 0;
  /** @param {number} decimals */
  const rounded = decimals => Math.abs(Number(seconds(t, decimals)) - Number(seconds(t, 9))) > 1e-9;
  let decimals = 1;
  while (decimals < 9 && ambiguous(decimals)) decimals++;
  while (decimals < 3 && readsAsZero(decimals) && !readsAsZero(3)) decimals++;
  while (exact && decimals < 9 && rounded(decimals)) decimals++;
  return `${seconds(t, decimals)}s`;
}

/**
 * ticks picks the times to label: round ones if the scale is even, and otherwise
 * those of events, with the preferred ones first.
 * @param {Scale} scale
 * @param {Mapping} x
 * @param {number} from
 * @param {number} to
 * @param {number} width
 * @param {number[]} preferred
 * @returns {Tick[]}
 */
function ticks(scale, x, from, to, width, preferred) {
  const extraDigits = Math.max(0, Math.floor(Math.log10(Math.abs(view.drawing.origin + to / 1e9) + 1)) - 1);
  const labelWidth = 58 + 7 * extraDigits;
  const events = [...preferred, ...scale.knots].filter(t => t >= from && t <= to);
  const even = scale.toScale || new Set(events).size < 2;
  const candidates = even ? roundTimes(from, to, Math.ceil(width / 110)) : events;
  /** @type {number[]} */
  const chosen = [];
  for (const t of candidates) {
    const visible = x(t) >= 0 && x(t) <= width;
    if (visible && chosen.every(other => Math.abs(x(other) - x(t)) >= labelWidth)) chosen.push(t);
  }
  /** @type {Tick[]} */
  const placed = [];
  for (const t of chosen) {
    const label = tickLabel(t, chosen, even);
    const half = textWidth(label) / 2 + 3;
    const labelAt = Math.min(Math.max(x(t), half), width - half);
    const clear = placed.every(other => Math.abs(other.labelAt - labelAt) >= half + textWidth(other.label) / 2 + 3);
    if (clear) placed.push({x: x(t), label, labelAt});
  }
  return placed;
}
