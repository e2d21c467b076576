"use strict";
// A table is built only when opened, and a few hundred rows at a time, so the page loads fast.
const ROWS_AT_ONCE = 200;
const SUFFIXES = { k: 1e3, m: 1e6, b: 1e9, "%": 0.01 };
const ORDERINGS = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  "=": (a, b) => a === b,
  "!=": (a, b) => a !== b,
};

const isNumber = (cell) => typeof cell === "number";

function written(cell) {
  if (!isNumber(cell)) return cell;
  if (cell !== 0 && Math.abs(cell) < 1e-4) return cell.toExponential();
  return cell.toLocaleString("en", { maximumFractionDigits: 8 });
}

// "10M" and "1%" as numbers, and NaN for anything else.
function quantity(text) {
  const factor = SUFFIXES[text.at(-1)];
  const digits = (factor ? text.slice(0, -1) : text).replace(/[,_]/g, "");
  return digits ? Number((Number(digits) * (factor ?? 1)).toPrecision(15)) : NaN;
}

// A test of a row: `column<value` compares one column, and any other word is sought in them all.
function condition(word, names) {
  const [, name, sign, value] = word.match(/^(\w+)(<=|>=|!=|<|>|=)(.+)$/) ?? [];
  const index = names.indexOf(name);
  const lower = (cell) => String(cell).toLowerCase();
  if (index < 0) return (row) => row.some((cell) => lower(cell).includes(word) || lower(written(cell)) === word);
  const [holds, number] = [ORDERINGS[sign], quantity(value)];
  return ({ [index]: cell }) =>
    isNumber(cell) ? holds(cell, number) : cell === "" ? sign === "!=" : holds(lower(cell), value);
}

// Empty cells go last in either direction.
function byColumn(index, direction) {
  return ({ [index]: a }, { [index]: b }) => {
    if (a === "" || b === "") return (a === "") - (b === "");
    const numeric = isNumber(a) && isNumber(b);
    return direction * (numeric ? a - b : String(a).localeCompare(b, "en", { numeric: true }));
  };
}

function buildTable(details) {
  const { columns, rows } = JSON.parse(details.querySelector("script").textContent);
  details.append(document.getElementById("rows").content.cloneNode(true));
  const [input, count, head, body, more] =
    ["input", "output", "thead tr", "tbody", ".more"].map((part) => details.querySelector(part));
  const names = columns.map(([name]) => name.toLowerCase());
  const verdict = names.indexOf("verdict");
  let limit = ROWS_AT_ONCE;

  function show() {
    const words = input.value.toLowerCase().replace(/\s*([<>=]|!=)\s*/g, "$1").match(/\S+/g) ?? [];
    const conditions = words.map((word) => condition(word, names));
    const kept = rows.filter((row) => conditions.every((holds) => holds(row)));
    body.replaceChildren();
    for (const row of kept.slice(0, limit)) {
      const line = body.insertRow();
      line.classList.toggle("disagrees", row[verdict] === "disagrees");
      for (const cell of row) {
        Object.assign(line.insertCell(), { textContent: written(cell), className: isNumber(cell) ? "number" : "" });
      }
    }
    count.value = `${kept.length} of ${rows.length} rows`;
    more.hidden = kept.length <= limit;
  }

  columns.forEach(([name, label], index) => {
    const heading = head.appendChild(document.createElement("th"));
    const button = heading.appendChild(document.createElement("button"));
    heading.classList.toggle("number", rows.some((row) => isNumber(row[index])));
    Object.assign(button, { textContent: name, title: label });
    button.onclick = () => {
      const descending = heading.getAttribute("aria-sort") === "ascending";
      for (const other of head.children) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
      rows.sort(byColumn(index, descending ? -1 : 1));
      show();
    };
  });
  input.oninput = show;
  more.onclick = () => {
    limit *= 2;
    show();
  };
  show();
}

for (const details of document.querySelectorAll("details")) {
  details.addEventListener("toggle", () => buildTable(details), { once: true });
}
