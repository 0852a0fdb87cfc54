// What this tab knows of the queue, all by message id, and the answers that it still has to send.
// It outlasts a page load, and holds no text. Any screen sends what is left.
const MOST_TRIES = 3;
const MOST_STEPS_BACK = 50; // as on the server
const PAUSE_MILLISECONDS = 1000;
const storageKey = `queue ${document.body.dataset.session}`;
const tab = {
  cursor: null,
  ticks: {}, // by card: the ids that it had, and the newest lesson that it knew of
  outbox: [], // {name, verb, ids, seen}; an undo has the verb "back", and `of` names its answer
  saved: [], // {name, verb, ids, step}
  ...JSON.parse(sessionStorage.getItem(storageKey)),
};
tab.saved = tab.saved.slice(-MOST_STEPS_BACK);
let sending = null;
let afterReply = () => {};

function remember() {
  sessionStorage.setItem(storageKey, JSON.stringify(tab));
}

// Returns the answers as they will be once all is sent, oldest first.
function answersThatStand() {
  const undone = new Set(tab.outbox.map((action) => action.of));
  return [...tab.saved, ...tab.outbox].filter((each) => !each.of && !undone.has(each.name));
}

function enqueue(action) {
  const name = crypto.getRandomValues(new Uint32Array(3)).join("-");
  tab.outbox.push({ name, ...action });
  remember();
  sendAll();
  return name;
}

// One at a time, so that they count in the order in which they were given.
function sendAll() {
  sending ??= (async () => {
    await null; // so that `sending` is set before this can end
    while (tab.outbox.length) {
      const action = tab.outbox[0];
      const reply = await (action.of ? sendUndo(action) : sendAnswer(action));
      tab.outbox.shift();
      remember();
      if (reply?.note) one(".notes").innerHTML = reply.note;
      else if (reply) hint(reply.words);
      afterReply(action, reply);
    }
    sending = null;
  })();
  return sending;
}

async function sendAnswer({ name, verb, ids, seen }) {
  const reply = await post({ once: name, do: `${verb} ${ids.join(" ")}`, seen });
  if (reply.step) tab.saved.push({ name, verb, ids: reply.saved, step: reply.step });
  return reply;
}

async function sendUndo({ name, of }) {
  const answer = tab.saved.find((each) => each.name === of);
  if (!answer) return null; // it was never saved
  const reply = await post({ once: name, do: `back ${answer.step}` });
  if (!reply.isFailure) tab.saved.splice(tab.saved.indexOf(answer), 1);
  return reply;
}

// The server knows each action by `once`, so to send one again is safe.
async function post(fields) {
  const step = tab.saved.at(-1)?.step ?? "";
  const body = new URLSearchParams({ proof: one("[name=proof]").value, step, ...fields });
  for (let tries = 1; tries <= MOST_TRIES; tries++) {
    try {
      const response = await fetch("answer", { method: "POST", body });
      if (response.ok) return await response.json();
      if (response.status < 500) return failure("It was not saved. Reload the page, and sign in.");
    } catch {
      // The network is down, or this page is being left.
    }
    await new Promise((resume) => setTimeout(resume, PAUSE_MILLISECONDS));
  }
  return failure("The server does not answer, so this may not have been saved.");
}

function failure(words) {
  return { words, isFailure: true, saved: [] };
}

// Another screen must show what these answers have done, so a link or a form waits for them.
function waitForTheOutbox(event, goOn) {
  if (!sending || event.defaultPrevented) return;
  event.preventDefault();
  sending.then(goOn);
}
document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (link && !(event.ctrlKey || event.metaKey)) waitForTheOutbox(event, () => link.click());
});

const hadUnsentAnswers = tab.outbox.length > 0 && Boolean(document.body.dataset.session);
if (hadUnsentAnswers) sendAll();
