const BADGES = { refer: "high", lower_priority: "low" };

// Strings given to append() become text nodes, so nothing from the table is read as markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function fromTemplate(id) {
  const root = document.getElementById(id).content.firstElementChild.cloneNode(true);
  const parts = [...root.querySelectorAll("[data-part]")].map((part) => [part.dataset.part, part]);
  return { root, ...Object.fromEntries(parts) };
}

const capital = (text) => text[0].toUpperCase() + text.slice(1);

// Never 0% or 100%: no screen is that sure. A bare score must not look like a probability.
function percent(share, digits) {
  if (data.isScore) return share.toFixed(digits + 2);
  if (share > 0.99) return "over 99%";
  return share < 0.01 ? "under 1%" : `${(100 * share).toFixed(digits)}%`;
}

function summaryRow(line, isOpen) {
  const parts = fromTemplate("line");
  const get = (name) => cell(columns[name], line);
  parts.root.dataset.line = line;
  parts.root.dataset.tier = get("tier");
  parts.rank.textContent = get("rank") ?? "–";
  parts.open.textContent = get("id") ?? `Row ${get("row") ?? "unknown"}`;
  parts.open.setAttribute("aria-expanded", isOpen);
  for (const other of data.others.filter((each) => each.listed && cell(each.value, line))) {
    const label = element("span", "muted", `${other.label}: `);
    parts.others.append(element("div", "", label, cell(other.value, line)));
  }
  parts.decision.textContent = data.decisions[get("decision")];
  parts.decision.classList.add(BADGES[get("decision")] ?? "none");
  if (!get("slot")) parts.slot.remove();
  parts.tier.textContent = data.tiers[get("tier")];
  parts.tier.after(...verdictLine(line));
  parts.reasons.textContent = get("reasons");
  parts.problems.textContent = get("problems");
  if (!get("problems")) parts.problem.remove();
  parts.rate.textContent = get("probability") === null ? "none" : percent(get("probability"), 0);
  return parts.root;
}

function detailsRow(line) {
  const parts = fromTemplate("details");
  const get = (name) => cell(columns[name], line);
  if (get("probability") === null) {
    parts.scored.remove();
  } else {
    parts.unscored.remove();
    parts.probability.textContent = capital(percent(get("probability"), 1));
    parts.side.textContent = get("past") ? "is at or above" : "is under";
    parts.threshold.textContent = percent(get("threshold"), 1);
    parts.level.style.width = `${100 * get("probability")}%`;
    parts.mark.style.left = `${100 * get("threshold")}%`;
    parts.shares.append(...shareRows(line));
  }
  parts.couldChange.textContent = capital(`${get("couldChange") || "none"}.`);
  parts.scores.append(...data.scores.map((score) => scoreRow(score, line)));
  // A low score for adults would falsely reassure about a child.
  if (get("minor")) parts.published.remove();

  const fields = [{ label: "Row", value: columns.row }, ...data.entered, ...data.others];
  for (const { label, value } of fields) {
    const given = cell(value, line);
    if (given !== null && given !== "") {
      parts.entered.append(element("dt", "", label), element("dd", "", given));
    }
  }
  const unknown = data.entered.filter(({ value }) => cell(value, line) === null);
  parts.unknown.textContent = unknown.length ? `Unknown: ${unknown.map((f) => f.label).join(", ")}.` : "";
  parts.pictures.before(...accountPanel(line));
  parts.pictures.append(...data.pictures.flatMap((source) => figures(source, line)));
  return parts.root;
}

function rowHeader(text) {
  return Object.assign(element("th", "", text), { scope: "row" });
}

function shareRows(line) {
  const inputs = data.inputs
    .map((input) => ({ ...input, value: cell(input.value, line), share: cell(input.share, line) }))
    .sort((a, b) => Math.abs(b.share) - Math.abs(a.share));
  // A floor on the scale keeps a small effect from looking large.
  const scale = Math.max(2, Math.abs(inputs[0].share));
  return inputs.map(({ label, value, share }) => {
    const bar = element("i", share > 0 ? "up" : "down");
    bar.style.width = `${(50 * Math.abs(share)) / scale}%`;
    const signed = share ? `${share > 0 ? "+" : "−"}${Math.abs(share).toFixed(2)}` : "0";
    const cells = [
      element("td", "", value ?? "unknown"),
      element("td", "bars", element("div", "", bar)),
      element("td", "number", signed),
    ];
    return element("tr", "", rowHeader(label), ...cells);
  });
}

function scoreRow(score, line) {
  const risk = cell(score.risk, line);
  const cells = [cell(score.total, line), score.positiveFrom, element("span", `badge ${risk}`, risk)];
  return element("tr", "", rowHeader(score.label), ...cells.map((each) => element("td", "", each)));
}

function figures({ label, byLine }, line) {
  const captions = [`The ${label}, as the model saw it`, `Heat map: what moved the ${label}'s score`];
  return (byLine[line] ?? []).map((src, at) => {
    const picture = Object.assign(element("img"), { src, alt: captions[at] });
    return element("figure", "", picture, element("figcaption", "", captions[at]));
  });
}
