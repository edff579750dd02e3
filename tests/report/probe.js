// Uses the report as a reader would, and posts what it sees to the frame around it.
addEventListener("load", () => {
  const all = selector => [...document.querySelectorAll(selector)];
  const cardLines = () => all("#card:not([hidden]) p").map(line => line.textContent.replaceAll("\u00a0", " "));
  const highlighted = () => all("#samples .mention")
    .filter(span => getComputedStyle(span).borderBottomWidth !== "0px").map(span => span.textContent);
  const ours = "#samples .columns > :first-child";
  for (const section of all("details")) section.open = true;

  const seen = {
    title: document.title,
    texts: all("#samples .text").map(paragraph => paragraph.textContent),
    images: [...document.images].map(image => image.naturalWidth > 0),
    marks: all(`${ours} [data-mark]`).map(span => getComputedStyle(span, "::after").content),
    background: getComputedStyle(document.body).backgroundColor,
    width: innerWidth,
    brokenWords: [],
  };

  const texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    for (const word of texts.currentNode.data.matchAll(/\b[a-z]{2,15}\b|\d+\.\d\b/gi)) {
      const range = new Range();
      range.setStart(texts.currentNode, word.index);
      range.setEnd(texts.currentNode, word.index + word[0].length);
      if (range.getClientRects().length > 1) seen.brokenWords.push(word[0]);
    }
  }

  seen.cardsOnFocus = all(`${ours} [tabindex="0"]`).map(span => (span.focus(), cardLines()));
  seen.links = all("#card a").map(link => link.href);
  seen.overflow = document.documentElement.scrollWidth - document.documentElement.clientWidth;

  document.body.click();
  const box = all(`${ours} .mention .mention`)[0].getClientRects()[0];
  document.elementFromPoint(box.left + 3, box.top + box.height / 2).click();
  seen.cardOnTap = cardLines();
  document.dispatchEvent(new KeyboardEvent("keydown", { key: "Escape" }));
  seen.cardAfterEscape = cardLines();

  seen.before = highlighted();
  const slider = document.getElementById("least");
  slider.value = 0.5;
  slider.dispatchEvent(new Event("input"));
  seen.after = highlighted();

  parent.postMessage(JSON.stringify(seen), "*");
});
