"use strict";
// Everything is on the page without this script, apart from the details of a node. It writes only text.

const all = (root, selector) => [...root.querySelectorAll(selector)];

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function filterFindings(filters) {
  const findings = all(document, ".finding").map((card) => ({ card, text: card.textContent.toLowerCase() }));
  filters.hidden = false;
  filters.addEventListener("input", () => {
    const words = filters.querySelector("[name=text]").value.toLowerCase().split(" ");
    const cluster = filters.querySelector("[name=cluster]")?.value;
    const severities = all(filters, "[name=severity]:checked").map((box) => box.value);
    for (const { card, text } of findings) {
      // A finding on a file that was not read may be about any cluster.
      const clusters = card.dataset.clusters;
      const isInCluster = !cluster || !clusters || clusters.split(" ").includes(cluster);
      card.hidden = !(isInCluster && severities.includes(card.dataset.severity) && words.every((one) => text.includes(one)));
    }
    filters.querySelector("output").value = `${findings.filter(({ card }) => !card.hidden).length} of ${findings.length} shown`;
  });
}

function exploreFleet(fleet) {
  const { texts, nodes } = JSON.parse(fleet.querySelector("script").textContent);
  const panel = fleet.querySelector(".chosen");
  const hint = panel.firstElementChild;
  const boxes = all(fleet, ".node");
  let chosen = null;
  panel.hidden = false;

  function list(numbers) {
    const items = element("ul", "");
    items.append(...numbers.map((number) => element("li", texts[number])));
    return items;
  }

  function showSuggestions(pool) {
    const suggestions = all(fleet, ".suggestions article");
    for (const one of suggestions) one.hidden = pool !== null && one.dataset.pool !== pool;
    for (const none of all(fleet, ".none")) none.hidden = suggestions.some((one) => !one.hidden);
    for (const title of all(fleet, ".suggestions h3")) title.textContent = `What would save most${pool ? ` in ${pool}` : ""}`;
  }

  function choose(box) {
    chosen?.removeAttribute("aria-current");
    chosen = box;
    fleet.classList.toggle("has-choice", Boolean(box));
    if (!box) {
      panel.replaceChildren(hint);
      return showSuggestions(null);
    }
    box.setAttribute("aria-current", "true");
    for (const other of all(box.parentElement, "[tabindex='0']")) other.tabIndex = -1;
    box.tabIndex = 0;
    const [name, pool, facts, use, why, obstacles, tenants] = nodes[box.dataset.at];
    const close = element("button", "Close", "close");
    close.addEventListener("click", dismiss);
    panel.replaceChildren(close, element("h3", texts[name]), element("p", texts[facts], "quiet"));
    panel.append(element("p", texts[why], "why"), list(obstacles), element("p", texts[use], "why"), list(tenants));
    showSuggestions(texts[pool]);
  }

  function dismiss() {
    chosen?.focus();
    choose(null);
  }

  function highlight(row) {
    const isOn = row.getAttribute("aria-pressed") !== "true";
    const wanted = new Set(row.dataset.nodes.split(" "));
    for (const other of all(fleet, "[aria-pressed]")) other.setAttribute("aria-pressed", isOn && other === row);
    for (const box of boxes) box.classList.toggle("faded", isOn && !wanted.has(box.dataset.at));
  }

  function neighbour(box, key) {
    const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[key];
    const ends = { Home: box.parentElement.firstElementChild, End: box.parentElement.lastElementChild };
    return step ? boxes[boxes.indexOf(box) + step] : ends[key];
  }

  fleet.addEventListener("click", ({ target }) => {
    const box = target.closest(".node");
    const row = target.closest("[data-nodes]");
    if (box) choose(box === chosen ? null : box);
    if (row) highlight(row);
  });
  fleet.addEventListener("keydown", (event) => {
    const next = event.target.matches(".node") && neighbour(event.target, event.key);
    if (event.key === "Escape") dismiss();
    if (next) {
      event.preventDefault();
      next.focus();
      choose(next);
    }
  });
}

all(document, ".filters").forEach(filterFindings);
all(document, ".fleet").forEach(exploreFleet);

// Paper cannot unfold anything.
let folded = [];
addEventListener("beforeprint", () => {
  folded = all(document, "details:not([open])");
  for (const one of folded) one.open = true;
});
addEventListener("afterprint", () => {
  for (const one of folded) one.open = false;
});
