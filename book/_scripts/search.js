// The search page: chapters come first, and each result has an excerpt.
"use strict";

const FOLDER_SCORES = { chapters: 30, algorithms: 12, glossary: 25, manual: 15 };
const CONTEXT = 110; // characters on each side of the word

Scorer.score = ([page, , , , score]) => score + (FOLDER_SCORES[page.split("/")[0]] ?? 0);

function excerpt(page) {
  const stemmer = new Stemmer();
  const query = new URLSearchParams(location.search).get("q").toLowerCase();
  const stems = splitQuery(query)
    .filter((word) => !stopwords.includes(word))
    .map((word) => stemmer.stemWord(word).replace(/i$/, "")); // "family" becomes "famili"
  const hits = (text) => stems.filter((stem) => text.toLowerCase().includes(stem));
  const texts = PAGE_TEXTS[page] ?? [];
  const best = texts.reduce((one, other) => (hits(other).length > hits(one).length ? other : one), texts[0] ?? "");
  const [stem] = hits(best);
  if (!stem) return element("p", { className: "context" }, best.slice(0, 2 * CONTEXT));
  const start = best.toLowerCase().indexOf(stem);
  const end = start + best.slice(start).match(/^[\p{L}\p{N}_]*/u)[0].length;
  return element(
    "p",
    { className: "context" },
    (start > CONTEXT ? "…" : "") + best.slice(Math.max(0, start - CONTEXT), start),
    element("mark", {}, best.slice(start, end)),
    best.slice(end, end + CONTEXT) + (end + CONTEXT < best.length ? "…" : ""),
  );
}

new MutationObserver(() => {
  for (const item of document.querySelectorAll("ul.search li:not(:has(.context))")) {
    item.append(excerpt(item.querySelector("a").getAttribute("href").split(".html")[0]));
  }
}).observe(document.getElementById("search-results"), { childList: true, subtree: true });
