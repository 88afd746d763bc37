const LEANINGS = { positive: "high", support: "high", negative: "low", against: "low" };

function badge(part, word, text) {
  part.textContent = text;
  part.classList.add(LEANINGS[word] ?? "none");
}

function verdictLine(line) {
  const account = data.accounts.byLine[line];
  if (!account) return [];
  const mark = account.caution ? " (see the caution)" : "";
  return [element("div", "muted verdict", `Cards: ${account.verdict}${mark}`)];
}

function accountPanel(line) {
  const account = data.accounts.byLine[line];
  if (!account) {
    const why = data.accounts.without && cell(data.accounts.without, line);
    return why ? [element("p", "muted", `No evidence cards. ${why}`)] : [];
  }
  const parts = fromTemplate("account");
  badge(parts.verdict, account.verdict, capital(account.verdict));
  parts.level.textContent = `risk level ${account.risk_level} · ${account.tally}`;
  parts.caution.textContent = account.caution;
  if (!account.caution) parts.caution.remove();
  if (account.photo) parts.photo.src = account.photo;
  else parts.photo.parentElement.remove();
  parts.rationale.textContent = [account.rationale, account.problem].filter(Boolean).join(" ");
  parts.summary.textContent = account.clinical_summary;
  parts.cards.append(...account.cards.map(cardItem));
  return [parts.root];
}

function cardItem(card, at) {
  const parts = fromTemplate("card");
  const leans = card.direction !== "uncertain";
  parts.root.className = card.direction;
  parts.target.textContent = `${at + 1}. ${capital(data.accounts.targets[card.target])}`;
  badge(parts.direction, card.direction, capital(card.direction) + (leans ? `, ${card.strength}` : ""));
  parts.grades.textContent = `visibility ${card.visibility} · confidence ${card.confidence}`;
  parts.observation.textContent = card.observation;
  parts.summary.textContent = card.summary;
  return parts.root;
}
