// What every page needs: animations that pause, figures that enlarge, and tables that say they scroll.
"use strict";

const FRAME_MILLISECONDS = 500;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A play button and a slider, which call show(frame). setLength(frames) starts them afresh.
function player(show) {
  const button = element("button", { type: "button" }, "Play");
  const slider = element("input", { type: "range", min: 0, value: 0, ariaLabel: "Generation" });
  let timer = null;

  function go(frame) {
    slider.value = frame;
    show(frame);
  }
  function pause() {
    clearInterval(timer);
    timer = null;
    button.textContent = "Play";
  }
  function advance() {
    go(slider.valueAsNumber + 1);
    if (slider.value === slider.max) pause();
  }
  function play() {
    if (slider.max === "0") return;
    if (slider.value === slider.max) go(0);
    timer = setInterval(advance, FRAME_MILLISECONDS);
    button.textContent = "Pause";
  }
  function setLength(frames) {
    pause();
    slider.max = frames - 1;
    go(0);
  }

  button.onclick = () => (timer ? pause() : play());
  slider.oninput = () => {
    pause();
    show(slider.valueAsNumber);
  };
  return { controls: element("div", { className: "player" }, button, slider), setLength };
}

function addPlayer(animation) {
  const frames = Number(animation.dataset.frames);
  const strip = animation.querySelector("img");
  const { controls, setLength } = player((frame) => {
    strip.style.objectPosition = `0 ${(100 * frame) / Math.max(1, frames - 1)}%`;
  });
  animation.append(controls);
  setLength(frames);
}

function addEnlarger(image) {
  function enlarge() {
    const close = element("button", { type: "button" }, "Close");
    const large = element("img", { src: image.src, alt: image.alt });
    const dialog = element("dialog", { className: "enlarged" }, close, element("div", {}, large));
    dialog.onclick = () => dialog.close();
    dialog.onclose = () => dialog.remove();
    document.body.append(dialog);
    dialog.showModal();
  }
  image.onclick = enlarge;
  image.after(element("button", { type: "button", className: "enlarge", onclick: enlarge }, "Enlarge"));
}

function addScrollCue(box, text) {
  const cue = element("p", { className: "scroll-cue", hidden: true }, text);
  (box.closest("div.math") ?? box).before(cue);
  new ResizeObserver(() => (cue.hidden = box.scrollWidth <= box.clientWidth + 1)).observe(box);
}

// Or a comma after a formula could begin the next line.
function bindPunctuation(formula) {
  const after = formula.nextSibling;
  if (after?.nodeType !== Node.TEXT_NODE || !/^[,.;:)]/.test(after.data)) return;
  after.splitText(1);
  const bound = element("span", { className: "unbroken" });
  formula.before(bound);
  bound.append(formula, after);
}

// A link from the scoreboard may lead to a row of a folded table.
function revealTarget() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target?.matches("tr")) return;
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
  target.scrollIntoView({ block: "center", behavior: "instant" });
}

function inArticle(selector) {
  return document.querySelectorAll(`article :is(${selector})`);
}

document.addEventListener("DOMContentLoaded", () => {
  inArticle(".animation").forEach(addPlayer);
  inArticle("img:not(.animation img)").forEach(addEnlarger);
  inArticle("span.math").forEach(bindPunctuation);
  for (const box of inArticle(".results, .pst-scrollable-table-container")) {
    addScrollCue(box, "Scroll sideways for more columns →");
  }
  for (const cell of inArticle(".results td")) {
    if (/^-?[\d.]+e-\d+$/.test(cell.textContent)) cell.classList.add("unbroken");
  }
});
window.addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  for (const formula of inArticle("mjx-container[display]")) {
    addScrollCue(formula, "Scroll sideways for the rest →");
  }
  revealTarget();
});
window.addEventListener("hashchange", revealTarget);
