// A scale maps time to position. A lock's calls take a millisecond and its leases
// half a minute, so unless it is to scale, each gap between two events gets a
// width that grows much more slowly than its length.
function makeScale(times, toScale) {
  const knots = [...new Set(times)].sort((a, b) => a - b);
  if (knots.length < 2) knots.push(knots[0] + 1);
  const places = [0];
  for (let i = 1; i < knots.length; i++) {
    places.push(places[i - 1] + (knots[i] - knots[i - 1]) ** (toScale ? 1 : 0.27));
  }
  const between = (from, to) => value => {
    let low = 0;
    let high = from.length - 1;
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (from[middle] <= value) low = middle;
      else high = middle;
    }
    return to[low] + (to[high] - to[low]) * (value - from[low]) / (from[high] - from[low] || 1);
  };
  return {knots, toScale, length: places.at(-1), place: between(knots, places), time: between(places, knots)};
}

function roundTimes(from, to, count) {
  const rough = Math.max((to - from) / count, 1);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find(n => n * unit >= rough);
  const offset = timeline.origin * 1e9 % step;
  const first = Math.ceil((from + offset) / step) * step - offset;
  return Array.from({length: count + 1}, (_, n) => first + n * step).filter(t => t <= to);
}

// ticks picks the times to label: round ones if the scale is even, and otherwise
// those of events, with the story's own first.
function ticks(scale, x, from, to, width, preferred) {
  const room = 58 + 7 * Math.max(0, Math.floor(Math.log10(Math.abs(timeline.origin + to / 1e9) + 1)) - 1);
  const inside = t => t >= from && t <= to;
  const events = [...preferred, ...scale.knots].filter(inside);
  const even = scale.toScale || new Set(events).size < 2;
  const chosen = [];
  for (const t of even ? roundTimes(from, to, Math.ceil(width / 110)) : events) {
    if (x(t) >= 0 && x(t) <= width && chosen.every(other => Math.abs(x(other) - x(t)) >= room)) chosen.push(t);
  }
  const text = (t, digits) => (timeline.origin + t / 1e9).toFixed(digits).replace(/^-(?=[0.]*$)/, '');
  return chosen.map(t => {
    let digits = 1;
    while (digits < 9 && chosen.some(other => other !== t && text(other, digits) === text(t, digits))) digits++;
    // A time that is not zero must not read as zero.
    while (digits < 3 && Number(text(t, digits)) === 0 && Number(text(t, 3)) !== 0) digits++;
    if (even) while (digits < 9 && Math.abs(text(t, digits) - text(t, 9)) > 1e-9) digits++;
    return {x: x(t), label: text(t, digits) + 's'};
  });
}
