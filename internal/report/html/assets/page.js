// This file opens one finding at a time: the one that the address names, or else the first.

const articles = [...document.querySelectorAll('article')];
/** @type {HTMLElement | null} */
let openArticle = null;

/** @param {HTMLElement} article */
function openFinding(article) {
  openArticle = article;
  for (const other of articles) other.hidden = other !== article;
  markCurrent(document.querySelectorAll('nav a'), link => link.getAttribute('href') === `#${article.id}`);
  clearDetails();
  const drawing = report.drawings[articles.indexOf(article)];
  if (!drawing) return;
  article.querySelector('.stage')?.prepend(byId('pictures'));
  article.querySelector('aside')?.append(byId('sheet'));
  openSequence(drawing);
  openTimeline(drawing);
}

// follow opens the finding that the address names. Any other address leaves the open finding as it is.
function follow() {
  const named = articles.find(article => `#${article.id}` === location.hash);
  const article = named ?? openArticle ?? articles[0];
  if (article !== openArticle) openFinding(article);
  named?.scrollIntoView();
}

for (const article of articles) {
  article.querySelector('.steps')?.addEventListener('click', event => {
    const mark = view.steps.find(m => m.step === Number(closestTo(event, 'button')?.dataset.step));
    if (mark) seek(mark);
  });
  // porcupine's page measures its text as it loads, so it must be in sight by then.
  article.querySelector('.porcupine')?.addEventListener('toggle', () => {
    const frame = article.querySelector('iframe');
    if (frame && !frame.srcdoc) frame.srcdoc = frame.dataset.page ?? '';
  });
}

// The pictures' width changes with the window's, and when a scroll bar comes or goes.
let drawnWidth = 0;
new ResizeObserver(() => {
  const width = byId('pictures').clientWidth;
  if (width === 0 || width === drawnWidth) return;
  drawnWidth = width;
  requestAnimationFrame(() => {
    view.rows = new Map();
    render();
    drawArrows();
  });
}).observe(byId('pictures'));

// Going back from a finding's link leads to an address with no fragment, which showed the first.
addEventListener('hashchange', () => (location.hash ? follow() : openFinding(articles[0])));
follow();
drawnWidth = byId('pictures').clientWidth;
