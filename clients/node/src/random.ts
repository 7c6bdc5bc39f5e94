let state = 0;

/** Replaces `Math.random`, which Node cannot reseed, with a generator whose numbers depend only on `seed`. */
export function seedRandom(seed: number): void {
  state = mix(seed);
  Math.random = random;
}

/** Returns 53 random bits as a number in [0, 1). */
function random(): number {
  return ((next() >>> 11) * 2 ** 32 + next()) / 2 ** 53;
}

/** SplitMix32: a counter that steps by the golden ratio, hashed. */
function next(): number {
  state = (state + 0x9e3779b9) >>> 0;
  return mix(state);
}

/** MurmurHash3's finalizer, a bijection on 32 bits. */
function mix(word: number): number {
  const a = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  const b = Math.imul(a ^ (a >>> 13), 0xc2b2ae35);
  return (b ^ (b >>> 16)) >>> 0;
}
