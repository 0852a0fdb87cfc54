// What every screen shares. All of them work without any script, through plain forms.
"use strict";
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function hint(words) {
  one(".hint").textContent = words;
}

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (zone && (document.body.dataset.zone ?? zone) !== zone) {
  const address = new URL(location);
  address.searchParams.set("zone", zone);
  location.replace(address);
}

// By the second click of a double click, something else may lie under the pointer.
let wasOnButton = true;
function ignoreSecondClick(event) {
  if (event.detail <= 1) wasOnButton = Boolean(event.target.closest("button"));
  else if (wasOnButton) event.preventDefault();
}
document.addEventListener("click", ignoreSecondClick, true);

// On the window, so that the queue has had its turn.
let isLeaving = false;
window.addEventListener("submit", (event) => {
  if (event.defaultPrevented) return;
  if (isLeaving) event.preventDefault(); // or it would do the same again
  isLeaving = true;
  document.body.classList.add("busy");
  if (event.submitter?.dataset.busy) event.submitter.textContent = event.submitter.dataset.busy;
});

document.addEventListener("click", (event) => {
  if (!event.target.matches(".close")) return;
  event.preventDefault();
  one(".note").hidden = true;
});

// Back may bring a page again as it was left.
window.addEventListener("pageshow", (event) => {
  if (event.persisted) location.reload();
});
