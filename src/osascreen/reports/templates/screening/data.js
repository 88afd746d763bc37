const data = JSON.parse(document.getElementById("patients").textContent);
const columns = data.columns;

// A column holds each distinct value once. It has no codes when all lines agree.
const codeAt = (column, line) => (column.codes.length ? column.codes[line] : 0);
const cell = (column, line) => column.values[codeAt(column, line)] ?? null;

// Without case or accents, so that "munoz" finds "Muñoz".
const fold = (text) => String(text).normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

const searched = [columns.id, columns.reasons, columns.problems, ...data.others.map((o) => o.value)];

function holds(word) {
  const hits = searched.map((column) => {
    column.folded ??= column.values.map(fold);
    return column.folded.map((text) => text.includes(word));
  });
  // A row's number is a patient's only name where there is no id.
  return (line) =>
    searched.some((column, at) => hits[at][codeAt(column, line)]) ||
    (cell(columns.id, line) === null && (word === "row" || word === String(cell(columns.row, line))));
}

const FILTERS = {
  all: () => true,
  slot: (line) => cell(columns.slot, line),
  refer: (line) => cell(columns.decision, line) === "refer",
  problems: (line) => cell(columns.problems, line),
};

function matchingLines(query, filter) {
  const inTier = (line) => cell(columns.tier, line) === Number(filter);
  const tests = [FILTERS[filter] ?? inTier, ...fold(query).split(/\s+/).filter(Boolean).map(holds)];
  return [...Array(data.count).keys()].filter((line) => tests.every((test) => test(line)));
}
