// The grid of students by cases. Rows are added as the reader scrolls, so a large class opens at once.

/** @typedef {{name: string, page: string | null, score: number | null, percent: number | null, status: string, verdicts: string}} Student */
/** @typedef {{label: string, title: string, key: (student: Student) => string | number}} Column */
/** @type {{verdicts: string[], cases: {id: string, anchor: string}[], students: Student[]}} */
const data = JSON.parse(find("#data").textContent ?? "");

const ROWS_AT_A_TIME = 40;
const grid = find("#grid");
const body = find("#grid tbody");
const search = /** @type {HTMLInputElement} */ (find("#search"));

/** @type {Column[]} */
const summaries = [
  { label: "Student", title: "name", key: (student) => student.name },
  { label: "Score", title: "score", key: (student) => student.score ?? -1 },
  { label: "%", title: "percent", key: (student) => student.percent ?? -1 },
  { label: "Status", title: "status", key: (student) => student.status },
];
/** @type {Column[]} */
const caseColumns = data.cases.map(({ id }, index) => ({
  label: id.slice(id.lastIndexOf("/") + 1),
  title: id,
  key: (student) => student.verdicts.charCodeAt(index) || 0,
}));
const haystacks = new Map(
  data.students.map((student) => {
    const verdicts = [...new Set(student.verdicts)].map(verdictOf);
    return [student, fold([student.name, student.status, ...verdicts].join(" "))];
  }),
);

let order = { column: summaries[0], direction: 1 };
/** @type {Student[]} */
let matching = [];

/** @param {string} selector @returns {HTMLElement} */
function find(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/** Lets "zoe" find "Zoë". @param {string} text @returns {string} */
function fold(text) {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
}

/** @param {string} letter @returns {string} */
function verdictOf(letter) {
  return data.verdicts[letter.charCodeAt(0) - "a".charCodeAt(0)] ?? "";
}

/**
 * Text goes in as text, so nothing that a student wrote becomes markup.
 * @param {HTMLElement} parent @param {string} tag @param {string} [text] @returns {HTMLElement}
 */
function add(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

/** @param {string} verdict @returns {[symbol: string, style: string]} */
function look(verdict) {
  if (verdict === "") return ["", ""];
  if (verdict === "pass") return ["·", "pass"];
  if (verdict === "skipped") return ["–", "faint"];
  if (verdict === "grader-error") return ["?", "error"];
  return [/crash|timeout|limit/.test(verdict) ? "!" : "✗", "fail"];
}

/** @param {Student} student @returns {void} */
function addRow(student) {
  const row = add(body, "tr");
  const name = add(add(row, "th"), student.page ? "a" : "span", student.name);
  if (student.page) name.setAttribute("href", student.page);
  add(row, "td", student.score?.toString() ?? "").className = "number";
  add(row, "td", student.percent?.toFixed(2) ?? "").className = "number";
  add(row, "td", student.status).className = student.status === "graded" ? "status faint" : "status flag";
  data.cases.forEach(({ id, anchor }, index) => {
    const verdict = verdictOf(student.verdicts[index] ?? " ");
    const [symbol, style] = look(verdict);
    const failed = style === "fail" || style === "error";
    const cell = add(row, "td", failed ? "" : symbol);
    cell.className = style;
    cell.title = `${id}: ${verdict}`;
    if (failed) add(cell, "a", symbol).setAttribute("href", `${student.page}#${anchor}`);
  });
}

/** @returns {void} */
function addRows() {
  const shown = body.childElementCount;
  matching.slice(shown, shown + ROWS_AT_A_TIME).forEach(addRow);
}

/** @returns {void} */
function refresh() {
  const words = fold(search.value).split(/\s+/);
  const { column, direction } = order;
  const collator = new Intl.Collator(undefined, { numeric: true });
  matching = data.students.filter((student) => words.every((word) => haystacks.get(student)?.includes(word)));
  matching.sort((one, other) => {
    const [left, right] = [column.key(one), column.key(other)];
    return direction * (typeof left === "number" ? left - Number(right) : collator.compare(left, String(right)));
  });
  find("#count").textContent = `${matching.length} of ${data.students.length}`;
  body.replaceChildren();
  grid.scrollTop = 0;
  addRows();
}

/** @returns {void} */
function addHeadings() {
  const [groups, names] = [add(find("#grid thead"), "tr"), add(find("#grid thead"), "tr")];
  add(groups, "td").setAttribute("colspan", String(summaries.length));
  /** @type {Map<string, number>} */
  const sizes = new Map();
  for (const { id } of data.cases) {
    const group = id.slice(0, id.lastIndexOf("/"));
    sizes.set(group, (sizes.get(group) ?? 0) + 1);
  }
  for (const [group, size] of sizes) {
    const heading = add(groups, "th", group);
    heading.className = "group";
    heading.title = group;
    heading.setAttribute("colspan", String(size));
  }
  for (const column of [...summaries, ...caseColumns]) {
    const heading = add(names, "th");
    heading.className = summaries.includes(column) ? "" : "case";
    if (column === order.column) heading.ariaSort = "ascending";
    const button = add(heading, "button", column.label);
    button.title = `Sort by ${column.title}`;
    button.addEventListener("click", () => {
      order = { column, direction: order.column === column ? -order.direction : 1 };
      names.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
      heading.ariaSort = order.direction > 0 ? "ascending" : "descending";
      refresh();
    });
  }
}

addHeadings();
refresh();
search.addEventListener("input", refresh);
grid.addEventListener("scroll", () => {
  if (grid.scrollTop + 2 * grid.clientHeight > grid.scrollHeight) addRows();
});
