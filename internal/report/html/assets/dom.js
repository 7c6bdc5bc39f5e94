// This file finds and makes elements. All of the report's text enters the page here, and is never parsed as markup.

/** @param {string} id names an element of the page's templates */
const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
const checkbox = id => /** @type {HTMLInputElement} */ (byId(id));
/** @type {(event: Event, selector: string) => HTMLElement | null} */
const closestTo = (event, selector) => /** @type {Element} */ (event.target).closest(selector);

/**
 * put appends an HTML element.
 * @param {Element} parent
 * @param {string} tag
 * @param {string} [text]
 * @param {string} [className]
 * @returns {HTMLElement}
 */
function put(parent, tag, text, className) {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text ?? '';
  if (className) element.className = className;
  return element;
}

/**
 * add appends an SVG element.
 * @param {Element} parent
 * @param {string} tag
 * @param {Record<string, string | number | boolean>} attributes
 * @param {string} [text]
 * @returns {SVGElement}
 */
function add(parent, tag, attributes, text) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  if (text !== undefined) element.textContent = text;
  return parent.appendChild(element);
}

/**
 * markCurrent says which of some elements is the one that is picked.
 * @param {Iterable<HTMLElement>} elements
 * @param {(element: HTMLElement) => boolean} isCurrent
 */
function markCurrent(elements, isCurrent) {
  for (const element of elements) {
    if (isCurrent(element)) element.setAttribute('aria-current', 'true');
    else element.removeAttribute('aria-current');
  }
}
