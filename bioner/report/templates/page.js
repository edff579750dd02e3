// A mention's details, and the slider for confidence. Users' text reaches the page only as text nodes.
const card = document.getElementById("card");
const detailsOf = mention => JSON.parse(mention.dataset.details);
const mentionAt = node => node.closest(".mention:not(.doubtful)");
// The mention that has the focus. Its card stays, wherever the pointer goes.
let pinned = null;

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function described(mention, index) {
  const { text, type, confidence, concepts, conceptConfidence, voters } = detailsOf(mention);
  const certainty = share => share === null ? "" : `, confidence\u00a0${share.toFixed(2)}`;
  const conceptLines = concepts.map(({ id, name, address }, place) => element(
    "p",
    name ? `${name}, ` : "",
    address ? Object.assign(element("a", id), { href: address }) : id,
    place ? "" : certainty(conceptConfidence),
  ));
  return element(
    "div",
    element("p", index ? "Also part of " : "", element("strong", text)),
    element("p", type + certainty(confidence)),
    ...(concepts.length ? conceptLines : [element("p", "No concept id")]),
    ...(voters.length ? [element("p", `Votes: ${voters.join(", ")}`)] : []),
  );
}

// The mention itself, and then each that lies around it.
function show(mention) {
  card.hidden = !mention;
  card.classList.toggle("pinned", mention === pinned);
  if (!mention) return;
  const nested = [];
  for (let one = mention; one; one = mentionAt(one.parentElement)) nested.push(one);
  card.replaceChildren(...nested.map(described));
  const box = mention.getBoundingClientRect(), gap = 8;
  const left = Math.min(box.left, document.documentElement.clientWidth - card.offsetWidth - gap);
  const fitsBelow = box.bottom + gap + card.offsetHeight < innerHeight;
  card.style.left = `${scrollX + Math.max(left, gap)}px`;
  card.style.top = `${scrollY + (fitsBelow ? box.bottom + gap : box.top - gap - card.offsetHeight)}px`;
}

function pin({ target }) {
  if (!card.contains(target)) show(pinned = mentionAt(target));
}

document.addEventListener("focusin", pin);
document.addEventListener("click", pin);
document.addEventListener("mouseover", ({ target }) => {
  if (!pinned) show(mentionAt(target));
});
document.addEventListener("keydown", event => {
  if (event.key === "Enter" && event.target === pinned) {
    event.preventDefault();
    card.querySelector("a")?.focus();
  } else if (event.key === "Tab" && event.target === [...card.querySelectorAll("a")].at(event.shiftKey ? 0 : -1)) {
    // The card is last in the page, so the key goes on from the mention instead.
    pinned.focus();
  } else if (event.key === "Escape") {
    pinned?.focus();
    show(pinned = null);
  }
});

const tabIndexes = new Map([...document.querySelectorAll("#samples .mention")].map(one => [one, one.tabIndex]));
document.getElementById("least")?.addEventListener("input", ({ target }) => {
  document.querySelector("output").value = target.valueAsNumber.toFixed(2);
  for (const [mention, tabIndex] of tabIndexes) {
    const isDoubtful = (detailsOf(mention).confidence ?? 1) < target.valueAsNumber;
    mention.classList.toggle("doubtful", isDoubtful);
    mention.tabIndex = isDoubtful ? -1 : tabIndex;
  }
});
