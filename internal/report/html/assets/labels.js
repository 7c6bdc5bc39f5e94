// This file measures the text of the pictures. Its fonts are those of timeline.css and sequence.css.

const PLAIN = '400 12.5px system-ui, sans-serif';
const BOLD = '700 12.5px system-ui, sans-serif';
const HEADING = '700 14px system-ui, sans-serif';

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement('canvas').getContext('2d'));
/** @type {Map<string, number>} */
const measured = new Map();

/**
 * @param {string} text
 * @param {string} [font]
 * @returns {number}
 */
function textWidth(text, font = PLAIN) {
  let width = measured.get(font + text);
  if (width === undefined) {
    ruler.font = font;
    width = ruler.measureText(text).width;
    measured.set(font + text, width);
  }
  return width;
}

/**
 * wrap breaks text into lines that fit in room: at spaces, and inside a word that is too long for a line.
 * @param {string} text
 * @param {number} room
 * @param {string} font
 * @returns {string[]}
 */
function wrap(text, room, font) {
  const lines = [''];
  for (const word of text.split(/(?<= )/)) {
    for (const piece of textWidth(word, font) <= room ? [word] : [...word]) {
      const last = lines.length - 1;
      if (lines[last] && textWidth(lines[last] + piece, font) > room) lines.push(piece);
      else lines[last] += piece;
    }
  }
  return lines;
}
