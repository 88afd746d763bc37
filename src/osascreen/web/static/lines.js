// The ranked list: search, sort, pages, slots, and one patient opened.
import { busy, byId, fill, printPage, text, warn } from "./server.js";

const FIRST = { search: "", show: "all", sort: "rank", descending: false, page: 1, slots: null };
const stage = byId("stage");
const sheet = byId("sheet");
let view = FIRST;
let latest = 0;
let opened = 0;

export const slots = () => view.slots;

export function forgetView() {
  view = FIRST;
  latest += 1;
  opened += 1;
  sheet.close();
  sheet.replaceChildren();
}

function showCount() {
  byId("count").textContent = stage.querySelector("[data-count]").content.textContent;
}

async function change(changes) {
  view = { ...view, page: 1, ...changes };
  const mine = ++latest;
  try {
    const html = await text("POST", "list/lines", view);
    if (mine !== latest || !byId("lines")) return;
    fill(byId("lines"), html);
    showCount();
  } catch (error) {
    if (mine === latest) warn(error.message);
  }
}

/** The server draws a ranked list at its start, and knows nothing of the search or the slots. */
export function restoreView() {
  showCount();
  if (view === FIRST) return;
  byId("search").value = view.search;
  byId("show").value = view.show;
  byId("slots").value = view.slots ?? "";
  change(view);
}

async function turnTo(page) {
  await change({ page: Math.floor(page) || 1 });
  byId("sort-rank").focus({ preventScroll: true });
  stage.querySelector(".controls").scrollIntoView();
}

async function openPatient(row) {
  row.querySelector("button").focus();
  const mine = ++opened;
  const html = await text("POST", "list/patient", { position: row.dataset.position });
  if (mine !== opened) return;
  sheet.innerHTML = html;
  sheet.showModal();
}

stage.addEventListener("input", ({ target }) => {
  if (target.id === "search" || target.id === "show") change({ [target.id]: target.value });
  if (target.id === "slots") change({ slots: target.value && target.validity.valid ? target.valueAsNumber : null });
});
stage.addEventListener("change", ({ target }) => target.id === "page" && turnTo(target.value));
stage.addEventListener("click", ({ target }) => {
  const { sort, page } = target.closest("button")?.dataset ?? {};
  const row = target.closest("tr[data-position]");
  if (sort) change({ sort, descending: sort === view.sort ? !view.descending : ["probability", "stop_bang"].includes(sort) });
  if (page) turnTo(page);
  // Dragging over a phone number to copy it also ends in a click.
  if (row && (target.closest("button") || getSelection().isCollapsed)) {
    busy(row.querySelector("button"), () => openPatient(row));
  }
});
sheet.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-print]");
  if (button) busy(button, async () => printPage(await text("POST", "list/report", { position: button.dataset.print })));
});
