const PAGE_LINES = 50;
// A browser stalls on laying out much more than this for print.
const PRINTED_LINES = 1000;

const byId = (id) => document.getElementById(id);
const grouped = (number) => number.toLocaleString("en");
const opened = new Set();
let lines = [];
let page = 0;

function draw(first, most) {
  const shown = lines.slice(first, first + most);
  byId("rows").replaceChildren(
    ...shown.flatMap((line) =>
      opened.has(line) ? [summaryRow(line, true), detailsRow(line)] : [summaryRow(line, false)],
    ),
  );
  const span = `${grouped(first + 1)} to ${grouped(first + shown.length)} of ${grouped(lines.length)}`;
  const among = lines.length < data.count ? ` that match, among ${grouped(data.count)}` : "";
  byId("status").textContent = shown.length ? `Showing ${span}${among}.` : "No patient matches.";
}

function showPage(wanted) {
  const pages = Math.max(1, Math.ceil(lines.length / PAGE_LINES));
  page = Math.min(Math.max(Math.floor(wanted) || 0, 0), pages - 1);
  draw(page * PAGE_LINES, PAGE_LINES);
  byId("pager").hidden = pages === 1;
  byId("page").value = page + 1;
  byId("pages").textContent = grouped(pages);
  byId("previous").disabled = page === 0;
  byId("next").disabled = page === pages - 1;
}

function turnTo(wanted) {
  showPage(wanted);
  byId("heading").focus();
}

function search() {
  lines = matchingLines(byId("search").value, byId("filter").value);
  showPage(0);
}

function toggle(row) {
  const line = Number(row.dataset.line);
  if (opened.delete(line)) {
    row.nextElementSibling.remove();
  } else {
    opened.add(line);
    row.after(detailsRow(line));
  }
  row.querySelector("button").setAttribute("aria-expanded", opened.has(line));
}

byId("rows").addEventListener("click", ({ target }) => {
  const row = target.closest("tr.line");
  // Dragging over a phone number to copy it also ends in a click.
  if (row && (target.closest("button") || getSelection().isCollapsed)) toggle(row);
});
byId("search").addEventListener("input", search);
byId("filter").addEventListener("change", search);
byId("previous").addEventListener("click", () => turnTo(page - 1));
byId("next").addEventListener("click", () => turnTo(page + 1));
byId("page").addEventListener("change", ({ target }) => turnTo(target.value - 1));
addEventListener("beforeprint", () => draw(lines.length > PRINTED_LINES ? page * PAGE_LINES : 0, PRINTED_LINES));
addEventListener("afterprint", () => showPage(page));
search();
