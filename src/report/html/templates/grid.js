// Searches and sorts the grid of students by cases, and keeps the reader's place. A student's marks
// are drawn only while their row is near the screen, so a large class stays quick.

/** @typedef {{body: HTMLElement, row: HTMLTableRowElement, link: HTMLAnchorElement, verdicts: string, names: string, words: Set<string>}} Student */
/** @typedef {{column: string, direction: number}} Order */
/** @typedef {{query: string, order: Order | null, first: number, top: number, left: number, page: number, opened: number[], focus: number}} View */

const grid = find("#grid");
const head = find("#grid thead");
const search = /** @type {HTMLInputElement} */ (find("#search"));
const headings = findAll("#grid .headings th");
const cases = findAll("#grid th.case");
const folds = /** @type {HTMLDetailsElement[]} */ (findAll("details"));
const verdictNames = (grid.dataset.verdicts ?? "").split(" ");
const summaries = headings.length - cases.length;
const collator = new Intl.Collator(undefined, { numeric: true });
const students = findAll("#grid tbody").map(readStudent);
const byBody = new Map(students.map((student) => [/** @type {Element} */ (student.body), student]));

/** @type {Order | null} */
let order = null;
let shown = students;

/** @param {string} selector @returns {HTMLElement} */
function find(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/** @param {string} selector @returns {HTMLElement[]} */
function findAll(selector) {
  return /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);
}

/** Lets "zoe" find "Zoë", and "obrien" find "O’Brien". @param {string} text @returns {string} */
function plain(text) {
  return text.normalize("NFD").replace(/[\p{M}'’‘ʼ`]/gu, "").toLowerCase();
}

/** @param {string | undefined} letter @returns {string} */
function verdictOf(letter = " ") {
  return verdictNames[letter.charCodeAt(0) - "a".charCodeAt(0)] ?? "";
}

/**
 * Any piece of a name finds it. What many students share, such as a status or the domain of an
 * address, is found only by a whole word, or "ed" would find all who are graded.
 * @param {HTMLElement} body @returns {Student}
 */
function readStudent(body) {
  const { words = "", verdicts = "" } = body.dataset;
  const row = /** @type {HTMLTableRowElement} */ (body.firstElementChild);
  const states = [...row.cells[summaries - 1].textContent.split(", "), ...[...new Set(verdicts)].map(verdictOf)];
  return {
    body,
    row,
    link: /** @type {HTMLAnchorElement} */ (row.querySelector("a")),
    verdicts,
    names: plain(words),
    words: new Set(states.flatMap((state) => [state, ...state.split("-")])),
  };
}

/** @param {string} query @returns {(student: Student) => boolean} */
function matcher(query) {
  const place = cases.findIndex((heading) => heading.dataset.column === query.trim());
  if (place >= 0) return (student) => look(verdictOf(student.verdicts[place])).hasRunAndFailed;
  const words = plain(query).split(/[\s,]+/);
  return (student) => {
    const names = query.includes("@") ? student.names : student.names.replace(/@\S*/g, "");
    return words.every((word) => names.includes(word) || student.words.has(word));
  };
}

/** @param {string} verdict @returns {{symbol: string, style: string, hasRunAndFailed: boolean}} */
function look(verdict) {
  /** @type {Record<string, [string, string]>} */
  const special = {
    "": ["", ""],
    pass: ["·", "pass"],
    skipped: ["–", "faint"],
    blocked: ["○", "blocked"],
    "build-failed": ["✗", "fail"],
    "grader-error": ["?", "error"],
  };
  const [symbol, style] = special[verdict] ?? [/crash|timeout|limit/.test(verdict) ? "!" : "✗", "fail"];
  return { symbol, style, hasRunAndFailed: !(verdict in special) };
}

/** @param {Student} student @returns {void} */
function drawMarks({ row, link, verdicts }) {
  if (row.cells.length > summaries) return;
  cases.forEach(({ dataset }, place) => {
    const verdict = verdictOf(verdicts[place]);
    const { symbol, style } = look(verdict);
    const cell = row.appendChild(document.createElement("td"));
    cell.className = `case ${style}`;
    cell.title = `${dataset.column}: ${verdict || "no result"}`;
    if (style === "fail" || style === "error") {
      const href = `${link.getAttribute("href")}#${dataset.anchor}`;
      cell.append(Object.assign(document.createElement("a"), { href, textContent: symbol, tabIndex: -1, ariaLabel: cell.title }));
    } else {
      cell.textContent = symbol;
    }
  });
}

/** @param {Student} student @returns {void} */
function clearMarks({ row }) {
  if (row.contains(document.activeElement)) return;
  while (row.cells.length > summaries) row.lastElementChild?.remove();
}

/** What a student is sorted by, or null where they have nothing. @param {Student} student @param {number} column @returns {string | number | null} */
function key({ row, verdicts }, column) {
  if (column >= summaries) return verdicts[column - summaries]?.trim() || null;
  const cell = row.cells[column];
  if (cell.textContent === "") return null;
  return cell.className === "number" ? Number(cell.textContent) : cell.textContent;
}

/** Having no score is not having the lowest, so those students come last either way. @param {Student[]} some @returns {Student[]} */
function sorted(some) {
  const column = headings.findIndex((heading) => heading.dataset.column === order?.column);
  if (!order || column < 0) return some;
  const { direction } = order;
  const keyed = some.map((student) => ({ student, value: key(student, column) }));
  keyed.sort(({ value: left }, { value: right }) => {
    if (left === null || right === null) return Number(left === null) - Number(right === null);
    return direction * (typeof left === "number" ? left - Number(right) : collator.compare(left, String(right)));
  });
  return keyed.map(({ student }) => student);
}

/** @returns {void} */
function refresh() {
  const next = sorted(students.filter(matcher(search.value)));
  const kept = new Set(next);
  for (const student of shown) if (!kept.has(student)) student.body.remove();
  // Rows that are already in their place stay there, which is most of them while a name is typed.
  let above = head;
  for (const { body } of next) {
    if (above.nextElementSibling !== body) above.after(body);
    above = body;
  }
  shown = next;
  for (const heading of headings) {
    const isSorted = order && heading.dataset.column === order.column;
    heading.ariaSort = isSorted ? (order?.direction === 1 ? "ascending" : "descending") : null;
  }
  find("#count").textContent = `${shown.length} of ${students.length}`;
  grid.scrollTop = 0;
}

/** Tab stops once among the headings and once a student; the arrows go everywhere. @param {KeyboardEvent} event @returns {void} */
function moveFocus(event) {
  const from = /** @type {HTMLElement} */ (event.target);
  const row = from.closest("tr");
  if (!row || event.altKey || event.ctrlKey || event.metaKey) return;
  const along = /** @type {HTMLElement[]} */ ([...row.querySelectorAll("a, button")]);
  const place = shown.findIndex((student) => student.row === row);
  /** @type {Record<string, HTMLElement | undefined>} */
  const moves = {
    ArrowLeft: along[along.indexOf(from) - 1],
    ArrowRight: along[along.indexOf(from) + 1],
    ArrowDown: shown[place + 1]?.link,
    ArrowUp: shown[place - 1]?.link ?? search,
  };
  const to = moves[event.key];
  if (!to) return;
  event.preventDefault();
  to.focus();
}

/** @param {Student} student @returns {number} */
function distanceBelowTop({ body }) {
  return body.getBoundingClientRect().top - grid.getBoundingClientRect().top;
}

/** A browser may refuse storage to a local file, and the page must work without. @returns {void} */
function remember() {
  // Rows out of sight have only a guessed height, so the place is kept from the first one in sight.
  const first = shown.findIndex((student) => distanceBelowTop(student) >= 0);
  /** @type {View} */
  const view = {
    query: search.value,
    order,
    first,
    top: first < 0 ? 0 : distanceBelowTop(shown[first]),
    left: grid.scrollLeft,
    page: scrollY,
    opened: folds.flatMap((fold, place) => (fold.open ? [place] : [])),
    focus: students.findIndex(({ row }) => row.contains(document.activeElement)),
  };
  try {
    sessionStorage.setItem(location.pathname, JSON.stringify(view));
  } catch {
    history.replaceState(view, "");
  }
}

/** @returns {View | null} */
function recall() {
  try {
    return JSON.parse(sessionStorage.getItem(location.pathname) ?? "null");
  } catch {
    return history.state;
  }
}

/** @param {View} view @returns {void} */
function restore(view) {
  search.value = view.query;
  order = view.order;
  refresh();
  folds.forEach((fold, place) => (fold.open = view.opened.includes(place)));
  students[view.focus]?.link.focus({ preventScroll: true });
  const first = shown[view.first];
  grid.scrollTo(view.left, first ? distanceBelowTop(first) - view.top : 0);
  if (!location.hash) scrollTo(0, view.page);
}

const nearness = new IntersectionObserver(
  (changes) => {
    for (const { target, isIntersecting } of changes) {
      const student = byBody.get(target);
      if (student) (isIntersecting ? drawMarks : clearMarks)(student);
    }
  },
  { root: grid, rootMargin: "150px" },
);
for (const { body } of students) nearness.observe(body);

headings.forEach((heading, place) => {
  const button = /** @type {HTMLElement} */ (heading.firstElementChild);
  button.tabIndex = place === 0 ? 0 : -1;
  button.addEventListener("click", () => {
    const column = heading.dataset.column ?? "";
    order = { column, direction: order?.column === column ? -order.direction : 1 };
    refresh();
  });
});
for (const link of findAll("[data-search]")) {
  link.addEventListener("click", () => {
    search.value = link.dataset.search ?? "";
    refresh();
  });
}
search.addEventListener("input", refresh);
search.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" && event.key !== "ArrowDown") return;
  event.preventDefault();
  if (event.key === "Enter" && shown.length === 1) shown[0].link.click();
  else shown[0]?.link.focus();
});
grid.addEventListener("keydown", moveFocus);
addEventListener("pagehide", remember);
addEventListener("beforeprint", () => {
  const closed = folds.filter((fold) => !fold.open);
  for (const fold of closed) fold.open = true;
  addEventListener("afterprint", () => closed.forEach((fold) => (fold.open = false)), { once: true });
});

const view = recall();
if (view) restore(view);
else refresh();
