// A click on a heading sorts its table, best first; a second click reverses that.
function sortBy(heading) {
  const table = heading.closest("table");
  const before = heading.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : heading.dataset.direction === "1";
  for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const key = (row) => row.cells[heading.cellIndex].dataset.sort;
  const compare = heading.classList.contains("number")
    ? (a, b) => a - b
    : new Intl.Collator("en", { numeric: true }).compare;
  const rows = [...table.tBodies[0].rows].sort((one, other) => {
    const [a, b] = [key(one), key(other)];
    if (!a || !b) return !a - !b; // blanks stay last either way
    return descending ? compare(b, a) : compare(a, b);
  });
  table.tBodies[0].append(...rows);
  table.classList.add("sorted");
}

document.addEventListener("click", (event) => {
  const heading = event.target.closest(".sortable thead th");
  if (heading) sortBy(heading);
});

// Paper cannot be unfolded.
let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  for (const each of folded) each.open = true;
});
addEventListener("afterprint", () => {
  for (const each of folded) each.open = false;
});
