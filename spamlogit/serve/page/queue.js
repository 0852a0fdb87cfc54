// The queue. A card is answered in place, and the cursor and the ticks go by message id.
const FEW_CARDS = 4; // with no more than these open, it fetches more
const OUTCOMES = { spam: "Marked as spam", ham: "Marked as ham", skip: "Skipped" };
const queue = one(".queue");
const givenHere = new Set(); // the names of the answers that this page's cards show
let isFetching = false;
let isWaiting = false; // for cards that a key may be about; the keys wait too
let turn = Promise.resolve();

const cards = () => [...queue.children];
const numbersIn = (text) => text.match(/\d+/g)?.map(Number) ?? [];
const idsOf = (card) => numbersIn(card.dataset.ids);
const cardWith = (id) => cards().find((card) => idsOf(card).includes(id));
const isOpen = (card) => !card.classList.contains("answered");
const currentCard = () => cardWith(tab.cursor);
const ticksOn = (card) => idsOf(card).filter((id) => id in tab.ticks);

function render() {
  const given = answersThatStand().filter((answer) => givenHere.has(answer.name));
  const verbs = new Map(given.flatMap(({ verb, ids }) => ids.map((id) => [id, verb])));
  const current = currentCard();
  for (const card of cards()) {
    const verb = idsOf(card).map((id) => verbs.get(id)).find(Boolean);
    card.classList.toggle("answered", Boolean(verb));
    card.classList.toggle("current", card === current);
    one(".outcome", card).textContent = OUTCOMES[verb] ?? "";
    one(".outcome", card).className = `outcome ${verb ?? ""}`;
    one("input", card).checked = ticksOn(card).length > 0;
  }
  const count = Object.values(tab.ticks).flatMap((tick) => tick.ids).length;
  one("#count").textContent = count === 1 ? "1 ticked message" : `${count} ticked messages`;
  one(".empty").hidden = isFetching || tab.outbox.length > 0 || cards().some(isOpen);
  queue.ariaBusy = isFetching || isWaiting || tab.outbox.length > 0;
  remember();
}

function setCursor(card) {
  tab.cursor = card ? idsOf(card)[0] : null;
  render();
}

function goTo(card) {
  setCursor(card);
  card?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: "nearest" });
}

// Returns the first open card below that one, or else the nearest above.
function openCardNear(card) {
  const place = cards().indexOf(card);
  return cards().slice(place + 1).find(isOpen) ?? cards().findLast(isOpen);
}

function moveCursor(step) {
  const open = cards().filter((card) => isOpen(card) || card === currentCard());
  const next = currentCard() ? open[open.indexOf(currentCard()) + step] : open[0];
  if (next) goTo(next);
}

function setTick(card, isTicked) {
  for (const id of ticksOn(card)) delete tab.ticks[id];
  if (isTicked) tab.ticks[idsOf(card)[0]] = { ids: idsOf(card), seen: Number(card.dataset.seen) };
  render();
}

// After a click the window stays still, and after a key it follows the cursor.
function answer(verb, { ids, seen }, { isByKey }) {
  givenHere.add(enqueue({ verb, ids, seen }));
  const answered = cards().filter((card) => idsOf(card).some((id) => ids.includes(id)));
  for (const card of answered) {
    for (const id of ticksOn(card)) delete tab.ticks[id];
    one(".trouble", card).textContent = "";
  }
  render();
  if (answered.length) (isByKey ? goTo : setCursor)(openCardNear(answered.at(-1)));
}

const aboutCard = (card) => ({ ids: idsOf(card), seen: Number(card.dataset.seen) });

function aboutTheTicked() {
  const ticks = Object.values(tab.ticks);
  return { ids: ticks.flatMap((tick) => tick.ids), seen: Math.min(...ticks.map((t) => t.seen)) };
}

// Nobody should answer for a card that they have not seen, so then a key only points it out.
function onCurrentCard(act) {
  const card = currentCard();
  const { top, bottom } = card?.getBoundingClientRect() ?? {};
  const middle = (top + bottom) / 2;
  if (card && isOpen(card) && middle > 0 && middle < innerHeight) return act(card);
  const next = card && isOpen(card) ? card : openCardNear(card);
  goTo(next);
  hint(next ? "The key is for this message. Press it again." : "No message is left for that key.");
}

function answerByKey(verb) {
  if (Object.keys(tab.ticks).length) answer(verb, aboutTheTicked(), { isByKey: true });
  else onCurrentCard((card) => answer(verb, aboutCard(card), { isByKey: true }));
}

async function undo(last = answersThatStand().at(-1)) {
  if (!last) return hint("There is no answer to undo here. The Lessons screen has the earlier ones.");
  enqueue({ verb: "back", of: last.name, ids: last.ids });
  render();
  if (!cardWith(last.ids[0])) await showAgain([last.ids[0]]); // it was given before a page load
  goTo(cardWith(last.ids[0]));
}

const keys = {
  s: () => answerByKey("spam"),
  h: () => answerByKey("ham"),
  k: () => answerByKey("skip"),
  x: () => onCurrentCard((card) => setTick(card, !ticksOn(card).length)),
  u: () => undo(),
  ArrowDown: () => moveCursor(1),
  ArrowUp: () => moveCursor(-1),
};

// Returns the cards that the server would show now, and those of `keep` that are still open.
async function fetchCards(keep) {
  const holder = document.createElement("template");
  try {
    holder.innerHTML = (await (await fetch(`cards?keep=${keep.join("+")}`)).json()).cards;
  } catch {
    hint("More messages could not be fetched. Reload the page.");
    return null;
  }
  return [...holder.content.children];
}

function newAmong(fetched) {
  const shown = new Set(cards().flatMap(idsOf));
  return (fetched ?? []).filter((card) => !idsOf(card).some((id) => shown.has(id)));
}

async function fetchMoreIfFew() {
  if (isFetching || tab.outbox.length || cards().filter(isOpen).length > FEW_CARDS) return;
  const answersBefore = givenHere.size;
  isFetching = true;
  render();
  queue.append(...newAmong(await fetchCards([])));
  isFetching = false;
  if (givenHere.size > answersBefore) fetchMoreIfFew();
  render();
}

// Brings back cards that newer messages have pushed out. With `anew`, the page is out of date.
async function showAgain(ids, { anew = false } = {}) {
  isWaiting = true;
  render();
  await sendAll();
  const fetched = await fetchCards(ids);
  if (anew && fetched) queue.replaceChildren(...fetched);
  else queue.prepend(...newAmong(fetched).filter((card) => idsOf(card).some((id) => ids.includes(id))));
  isWaiting = false;
  render();
}

function showReply(action, reply) {
  const touched = cards().filter((card) => idsOf(card).some((id) => action.ids.includes(id)));
  for (const card of reply?.isFailure ? touched : []) {
    if (idsOf(card).every((id) => reply.saved.includes(id))) continue;
    // The next note will hide this one, so the card keeps it. Its next answer knows of it.
    one(".trouble", card).textContent = reply.words;
    card.dataset.seen = reply.seen ?? card.dataset.seen;
  }
  if (reply?.note) one("[value=unskip]").hidden = !reply.skipped;
  render();
  fetchMoreIfFew();
}

// Keys and clicks take effect in their order, even while one of them has to wait.
function inTurn(act) {
  turn = turn.then(act).catch(reportError);
}

function onKey(event) {
  const isTyping = event.target.matches("textarea, select, input:not([type=checkbox])");
  const isOurs = Object.hasOwn(keys, event.key);
  if (!isOurs || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (event.repeat && !event.key.startsWith("Arrow")) return;
  inTurn(() => {
    hint("");
    return keys[event.key]();
  });
}

// Returns what a button does in place, or nothing for one that loads a page.
function actOf(form, button) {
  const command = new FormData(form, button).get("do") ?? "";
  const [verb] = command.split(" ");
  const ids = numbersIn(command);
  const card = button?.closest(".queue > li");
  if (verb === "back") {
    const given = answersThatStand().find((each) => each.step === ids[0]);
    return given && (() => undo(given));
  }
  if (!Object.hasOwn(OUTCOMES, verb)) return null;
  if (card) return () => isOpen(card) && answer(verb, aboutCard(card), { isByKey: false });
  const seen = Number(form.elements.seen?.value ?? 0);
  const about = () => (ids.length ? { ids, seen } : aboutTheTicked());
  return () => about().ids.length && answer(verb, about(), { isByKey: false });
}

function onSubmit(event) {
  const act = actOf(event.target, event.submitter);
  if (!act) return waitForTheOutbox(event, () => event.target.requestSubmit(event.submitter));
  event.preventDefault();
  hint("");
  inTurn(act);
}

async function takeUpWhereItWasLeft() {
  const wanted = [...Object.keys(tab.ticks).map(Number), tab.cursor].filter(Boolean);
  if (hadUnsentAnswers || !wanted.every(cardWith)) await showAgain(wanted, { anew: hadUnsentAnswers });
  // Those that are still missing have been answered elsewhere.
  const gone = Object.keys(tab.ticks).filter((id) => !cardWith(Number(id)));
  gone.forEach((id) => delete tab.ticks[id]);
  if (gone.length) hint("Some of the ticked messages have been answered meanwhile.");
  setCursor(currentCard() ?? cards()[0]);
  if (currentCard() !== cards()[0]) currentCard().scrollIntoView({ block: "center" });
}

if (queue?.hasAttribute("data-may-learn") && document.body.dataset.session) {
  afterReply = showReply;
  document.addEventListener("keydown", onKey);
  document.addEventListener("submit", onSubmit);
  queue.addEventListener("change", (event) => setTick(event.target.closest("li"), event.target.checked));
  queue.addEventListener("focusin", (event) => {
    // Not through `render`, which would undo a tick that is being set.
    const card = event.target.closest("li");
    if (!isOpen(card)) return;
    cards().forEach((each) => each.classList.toggle("current", each === card));
    tab.cursor = idsOf(card)[0];
    remember();
  });
  inTurn(takeUpWhereItWasLeft);
}
