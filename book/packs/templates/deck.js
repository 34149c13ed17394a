// Turns the slides, and shows the speaker's notes. A second window works from file:// too.
const slides = [...document.querySelectorAll("section")];
const STEPS = { ArrowRight: 1, ArrowDown: 1, PageDown: 1, " ": 1, ArrowLeft: -1, ArrowUp: -1, PageUp: -1 };
let speaker = null;

function current() {
  return slides.findLastIndex(slide => slide.getBoundingClientRect().top < innerHeight / 2);
}

function tellSpeaker() {
  if (!speaker || speaker.closed) return;
  const [slide, next] = slides.slice(current());
  const heading = own => own?.querySelector("h1, h2")?.innerHTML ?? "the end";
  speaker.document.body.style = "font: 22px/1.45 system-ui, sans-serif; margin: 1.5em";
  speaker.document.body.innerHTML = `<style>mjx-assistive-mml { display: none }</style>
    <h2>${slide.id}. ${heading(slide)}</h2>${slide.querySelector("aside").innerHTML}
    <hr><p>Next: ${heading(next)}</p>`;
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const here = current();
  const hasNotes = document.querySelector("aside");
  if (event.key in STEPS) {
    event.preventDefault();
    slides[here + STEPS[event.key]]?.scrollIntoView();
  } else if (event.key === "f") {
    document.documentElement.requestFullscreen();
  } else if (event.key === "n" && hasNotes) {
    document.documentElement.classList.toggle("with-notes");
    slides[here].scrollIntoView();
  } else if (event.key === "s" && hasNotes) {
    speaker = window.open("", "notes", "width=800,height=700");
    speaker.onkeydown = onKey;
  }
  tellSpeaker();
}

addEventListener("keydown", onKey);
addEventListener("scroll", tellSpeaker);
