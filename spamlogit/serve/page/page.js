// The keys, the time zone and some feedback. Everything else works through plain forms.
"use strict";
const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const cards = all(".queue > li");
const isQueue = document.title.startsWith("Queue");
let isSaving = false;

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (zone && (document.body.dataset.zone ?? zone) !== zone) {
  const address = new URL(location);
  address.searchParams.set("zone", zone);
  location.replace(address);
}

function hint(words) {
  one(".hint").textContent = words;
}

function setCursor(card) {
  cards.forEach((each) => each.classList.toggle("current", each === card));
}

function moveCursor(step) {
  cards[cards.indexOf(one(".current")) + step]?.focus();
}

// Nobody should answer for a card that they cannot see, so then a key only brings it into view.
function onCurrentCard(selector) {
  const card = one(".current");
  if (!card) return;
  const { top, bottom } = card.getBoundingClientRect();
  const middle = (top + bottom) / 2;
  if (middle > 0 && middle < innerHeight) return card.querySelector(selector)?.click();
  card.scrollIntoView({ block: "center" });
  hint("The key is for this message. Press it again.");
}

function answer(verb) {
  const button = `button[value^="${verb}"]`;
  if (one(".queue input:checked")) one(`.together ${button}`).click();
  else onCurrentCard(button);
}

function undo() {
  if (one(".note [data-key]")) one(".note [data-key]").click();
  else hint("There is no answer to undo here. The Lessons screen has the earlier ones.");
}

function countTicks() {
  const count = all(".queue input:checked").flatMap((box) => box.value.split(" ")).length;
  one("#count")?.replaceChildren(count === 1 ? "1 ticked message" : `${count} ticked messages`);
}

const keys = {
  s: () => answer("spam"),
  h: () => answer("ham"),
  k: () => answer("skip"),
  x: () => onCurrentCard("input"),
  u: undo,
  ArrowDown: () => moveCursor(1),
  ArrowUp: () => moveCursor(-1),
};

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("textarea, select, input:not([type=checkbox])");
  const isOurs = isQueue && Object.hasOwn(keys, event.key);
  if (!isOurs || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (event.repeat && !event.key.startsWith("Arrow")) return;
  if (isSaving) {
    sessionStorage.earlyKeys = `${sessionStorage.earlyKeys ?? ""} ${event.key}`;
  } else {
    hint("");
    keys[event.key]();
  }
});

// Of the keys that came during a save, only an undo is sure to mean the same afterwards.
function takeUpEarlyKeys() {
  const early = sessionStorage.earlyKeys?.trim().split(" ") ?? [];
  sessionStorage.removeItem("earlyKeys");
  if (early[0] === "u" && one(".note [data-key][data-new]")) {
    if (early.length > 1) sessionStorage.earlyKeys = early.slice(1).join(" ");
    undo();
  } else if (early.length) {
    hint(`It was still saving when you pressed ${early.join(", ")}, so that did nothing.`);
  }
}

document.addEventListener("submit", (event) => {
  if (isSaving) event.preventDefault(); // or it would answer the same message again
  isSaving = true;
  document.body.classList.add("busy");
  if (event.submitter?.dataset.busy) event.submitter.textContent = event.submitter.dataset.busy;
});
document.addEventListener("change", countTicks);
cards.forEach((card) => card.addEventListener("focusin", () => setCursor(card)));
one(".close")?.addEventListener("click", (event) => {
  event.preventDefault();
  one(".note").hidden = true;
});

// Back may bring a page again as it was left.
window.addEventListener("pageshow", (event) => {
  if (event.persisted) location.reload();
});
if (one(".note") && one(".current") !== cards[0]) one(".current")?.scrollIntoView({ block: "center" });
takeUpEarlyKeys();
