"use strict";

// Without this script the tables are whole and readable. With it they can be searched, filtered and sorted.
const FIRST_ROWS = 10;
const MORE_ROWS = 100;
const collator = new Intl.Collator("en", { numeric: true });

function enhance(card) {
  const body = card.querySelector("tbody");
  const headers = [...card.querySelectorAll("th")];
  const search = card.querySelector("input");
  const filters = [...card.querySelectorAll("select")];
  const more = card.querySelector(".more");
  const original = [...body.rows];
  const texts = new Map(original.map((row) => [row, searchableText(row)]));
  let limit = FIRST_ROWS;

  const valuesOf = (row, filter) => row.dataset[filter.dataset.filter].split("|");

  function matches(row) {
    const words = search.value.toLowerCase().split(/\s+/);
    return (
      words.every((word) => texts.get(row).includes(word)) &&
      filters.every((filter) => !filter.value || valuesOf(row, filter).includes(filter.value))
    );
  }

  function draw() {
    let found = 0;
    for (const row of body.rows) row.hidden = !matches(row) || ++found > limit;
    const all = `${original.length.toLocaleString("en")} ${original.length === 1 ? "row" : "rows"}`;
    card.querySelector("output").value = found === original.length ? all : `${found.toLocaleString("en")} of ${all}`;
    more.hidden = found <= limit;
    more.textContent = `Show ${Math.min(found - limit, MORE_ROWS)} more`;
  }

  function sortBy(header) {
    const column = headers.indexOf(header);
    const current = header.getAttribute("aria-sort");
    // Numbers start with the largest.
    const descending = current ? current === "ascending" : header.classList.contains("number");
    for (const each of headers) each.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", descending ? "descending" : "ascending");
    const sign = descending ? -1 : 1;
    body.append(...[...original].sort((a, b) => sign * compare(a.cells[column], b.cells[column])));
    draw();
  }

  for (const filter of filters) {
    const values = new Set(original.flatMap((row) => valuesOf(row, filter)));
    filter.append(...[...values].sort(collator.compare).map((value) => new Option(value, value)));
    filter.hidden = values.size < 2;
  }
  for (const header of headers) header.querySelector("button").addEventListener("click", () => sortBy(header));
  for (const control of [search, ...filters]) control.addEventListener("input", draw);
  more.addEventListener("click", () => {
    const firstNew = [...body.rows].find((row) => row.hidden && matches(row));
    limit += MORE_ROWS;
    draw();
    // The button may be gone now, and the keyboard's place must not go with it.
    firstNew.tabIndex = -1;
    firstNew.focus();
  });
  card.querySelector(".controls").hidden = original.length < 2;
  if (original.length <= FIRST_ROWS * 1.5) limit = original.length;
  draw();
}

// A URL may be shown as its path, and is found by its whole address too.
function searchableText(row) {
  const addresses = [...row.querySelectorAll("a")].map((link) => link.getAttribute("href"));
  return [...[...row.cells].map((cell) => cell.textContent), ...addresses].join(" ").toLowerCase();
}

function compare(a, b) {
  return a.dataset.value ? a.dataset.value - b.dataset.value : collator.compare(a.textContent, b.textContent);
}

document.querySelectorAll("[data-table]").forEach(enhance);
