// Conveniences for the owner. Every page works without them.

const POLL_MILLISECONDS = 3000;
const MAX_CARDS = 200;
const list = document.querySelector("#comments");
const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

// A proxy that hides itself from the server cannot hide plain HTTP from the browser.
const password = document.querySelector("#password");
if (password && !isSecureContext) {
  password.form.replaceChildren("This connection is not encrypted. Open the console with https://.");
}

for (const select of document.querySelectorAll(".filters select")) {
  select.addEventListener("change", () => select.form.submit());
}

// If the console asks about a file, that file stays chosen.
document.querySelector("#upload")?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { target: form, submitter: button } = event;
  const problem = form.querySelector(".problem");
  button.disabled = true;
  try {
    const request = { method: "POST", body: new FormData(form), headers: { "X-Script": "1" } };
    const response = await fetch(form.action, request);
    if (response.ok) return location.assign(response.headers.get("Location") ?? response.url);
    problem.textContent = (await parse(response)).querySelector(".problem").textContent;
    form.querySelector("details").open = true;
  } catch {
    problem.textContent = "The upload was cut off. The file may be too large.";
  }
  problem.hidden = button.disabled = false;
});

// A card that was changed stays in its place, so that a wrong click is easy to take back.
list?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { target: form, submitter: button } = event;
  const card = form.closest("article");
  const position = [...form.elements].indexOf(button);
  const body = new URLSearchParams(new FormData(form, button));
  const request = { method: "POST", body, headers: { "X-Script": "1" } };
  const response = await fetch(form.getAttribute("action"), request).catch(() => null);
  if (!response?.ok || response.redirected) return location.reload();
  const changed = (await parse(response)).querySelector("article");
  if (!changed) return card.remove();
  card.replaceWith(changed);
  changed.querySelector("form").elements[position]?.focus();
});

async function poll() {
  if (document.hidden) return;
  const response = await fetch(location.href, { headers: { "X-Revision": list.dataset.revision } });
  if (response.redirected) return location.reload();
  if (response.status !== 200) return;
  const page = await parse(response);
  list.dataset.revision = page.querySelector("#comments").dataset.revision;
  for (const part of ["#views", "#all"]) {
    const [shown, fresh] = [document.querySelector(part), page.querySelector(part)];
    if (!shown.isEqualNode(fresh)) shown.replaceWith(fresh);
  }
  page.querySelectorAll("article").forEach(merge);
  [...list.querySelectorAll("article")].slice(MAX_CARDS).forEach((card) => card.remove());
}

function merge(card) {
  const id = BigInt(card.dataset.id);
  const next = [...list.children].find((each) => BigInt(each.dataset.id ?? 0) <= id);
  if (next.dataset.id !== card.dataset.id) {
    card.classList.add("new");
    next.before(card);
  } else if (next.dataset.label === "waiting" && card.dataset.label !== "waiting") {
    next.replaceWith(card);
  }
}

while (list) {
  await new Promise((wake) => setTimeout(wake, POLL_MILLISECONDS));
  await poll().catch(() => {}); // the console may be restarting
}
