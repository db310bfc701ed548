// Each entry is [word, count, its main topics, the percentage of its tokens in each].
const entries = JSON.parse(document.getElementById("index").textContent);
// Upper and then lower case is close to Unicode's case folding. Accents are ignored.
const fold = (text) =>
  text.normalize("NFKD").toUpperCase().toLowerCase()
    .replace(/[\u0300-\u036f\p{Default_Ignorable_Code_Point}]/gu, "")
    .replaceAll("’", "'").replaceAll("ς", "σ").replace(/[\s_]+/g, " ").trim();
const keys = entries.map(([word]) => fold(word));

// Strings given to append() become text, never markup.
function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

function card(heading, topics, percentages) {
  const items = topics.flatMap((k, rank) => {
    if (rank > 0 && percentages[rank] < 1) return [];
    const link = document.querySelector(`#topic-${k} .name`).cloneNode(true);
    return element("li", element("small", `${percentages[rank]}%`), link);
  });
  return element("div", element("h3", ...heading), element("ul", ...items));
}

function describe([word, count, topics, percentages]) {
  return card([element("bdi", word), " ", element("small", `count ${count}`)], topics, percentages);
}

// Each word counts alike, so that a common one does not drown the others.
function together(words) {
  const shares = new Map();
  for (const [, , topics, percentages] of words) {
    topics.forEach((k, rank) => shares.set(k, (shares.get(k) ?? 0) + percentages[rank]));
  }
  const topics = [...shares.keys()].sort((a, b) => shares.get(b) - shares.get(a)).slice(0, 5);
  const means = topics.map((k) => Math.round(shares.get(k) / words.length));
  return card(["Together ", element("small", "the mean over these words")], topics, means);
}

// The word itself comes first, and then those that start with it, commonest first.
function matches(query) {
  return [
    ...entries.filter((_, v) => keys[v] === query),
    ...entries.filter((_, v) => keys[v] !== query && keys[v].startsWith(query)),
  ];
}

function search(query) {
  const parts = [...new Set(query.split(/[ ,;،、]+/).filter(Boolean))];
  const whole = matches(query).slice(0, 6); // of several words, this is a phrase
  const best = parts.map((part) => matches(part)[0]);
  const words = [...new Set(best.filter(Boolean))];
  const missing = whole.length ? [] : parts.filter((_, i) => !best[i]);
  const results = [...new Set([...whole, ...words])].map(describe);
  if (words.length > 1 && !whole.length) results.unshift(together(words));
  if (results.length) {
    results.unshift(
      element("p", "The estimated share of each word's occurrences that falls in each topic."),
    );
  }
  if (missing.length) {
    const names = element("bdi", missing.join(", "));
    const reason = ". The commonest and the rarest words are left out.";
    results.unshift(element("p", "No word on this page starts with: ", names, reason));
  }
  return results;
}

document.getElementById("search").addEventListener("input", (event) => {
  const query = fold(event.target.value);
  document.getElementById("found").replaceChildren(...(query ? search(query) : []));
});
