// A wall tablet must not show one visitor's words to the next. The form works without this.

const IDLE_MILLISECONDS = 180_000;
const form = document.querySelector("form");
let timer;

function restartTimer() {
  clearTimeout(timer);
  timer = setTimeout(() => location.replace(form.dataset.start), IDLE_MILLISECONDS);
}

form.addEventListener("input", restartTimer);
if (form.elements.text.value || location.search.includes("lang=")) restartTimer();

// The back button can bring a page back from memory just as it was left.
addEventListener("pagehide", () => (form.elements.text.value = ""));
addEventListener("pageshow", (event) => event.persisted && location.replace(form.dataset.start));
