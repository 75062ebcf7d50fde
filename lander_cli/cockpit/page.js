// Sends what the person does, and shows what comes back. Physics and painting are Python's.

const $ = (id) => document.getElementById(id);
const socket = new WebSocket(`ws://${location.host}/socket${location.search}`);
const send = (type, more) => {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ type, ...more }));
};

// Python counts these too, so the page can tell when a status has taken all of them in.
let requests = 0;
function request(type, more) {
  requests++;
  send(type, more);
}

let tuned = { at: -Infinity }; // the last value that was entered, and what became of it

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Held controls

let bound = new Set(); // the mission's keys, in lower case
let phase = "ready";
const held = new Map(); // each key or finger that is down, and the key that it stands for
const isBound = (code) => bound.has(code.replace(/^(Shift|Control|Alt|Meta).+/, "$1").toLowerCase());
const isHeld = (code) => [...held.values()].includes(code);

function hold(source, code) {
  if (!isHeld(code)) send("keydown", { code });
  held.set(source, code);
  showHeld();
}

function letGo(source) {
  const code = held.get(source);
  if (held.delete(source) && !isHeld(code)) send("keyup", { code });
  showHeld();
}

function showHeld() {
  for (const button of document.querySelectorAll(".thumb button")) {
    button.classList.toggle("held", button.codes.some(isHeld));
  }
}

// These orders release every key in Python too.
function releasing(order) {
  held.clear();
  pressing = null;
  showHeld();
  send(order);
}

// Python takes no keys during a pause, so it is told of those that were pressed in it.
function go() {
  // The click or the key that starts may also be what sent a value. If that is refused, it waits.
  if (phase === "ready" && performance.now() - tuned.at < 500) {
    if (tuned.answered) tuned.at = -Infinity;
    else tuned.then = go;
    if (tuned.refused || !tuned.answered) return;
  }
  send("start");
  for (const code of new Set(held.values())) send("keydown", { code });
}

const pauseOrGo = () => (phase === "flying" ? releasing("pause") : go());
const restart = () => releasing("restart");
const next = () => (phase === "ended" || phase === "failed" ? restart() : pauseOrGo());
const slow = () => send("slow");
const SHORTCUTS = { Enter: next, KeyP: pauseOrGo, Escape: pauseOrGo, Backspace: restart, KeyM: slow };

// Space is the craft's in flight, even if Tab has left the focus on a button.
function pressesButton({ target, code, repeat }) {
  const presses = code === "Enter" || (code === "Space" && phase !== "flying");
  return target.matches("button") && presses && !repeat;
}

addEventListener("keydown", (event) => {
  if (event.target.matches("input")) {
    if (event.key === "Enter" || event.key === "Escape") event.target.blur(); // back to the craft
    return;
  }
  if (pressesButton(event)) return;
  if ((event.ctrlKey || event.metaKey || event.altKey) && !held.size && !isModifier(event)) return;
  const act = isBound(event.code) ? () => hold(event.code, event.code) : SHORTCUTS[event.code];
  if (!act) return;
  event.preventDefault();
  if (!event.repeat) act(); // a key that was held through a pause or a restart stays released
});
const isModifier = (event) => /^(Control|Alt)/.test(event.code);
// No keyup comes for a key that is let go under macOS's Command key, or under a menu.
addEventListener("keyup", (event) => (event.key === "Meta" ? releasing("blur") : letGo(event.code)));
addEventListener("contextmenu", (event) => event.defaultPrevented || releasing("blur"));
addEventListener("blur", () => releasing("blur"));
document.addEventListener("visibilitychange", () => document.hidden && releasing("pause"));

const CAPS = { ArrowUp: "↑", ArrowDown: "↓", ArrowLeft: "←", ArrowRight: "→" };

function padButton({ label, codes }) {
  const caps = codes.map((code) => element("kbd", {}, CAPS[code] ?? code.replace(/^(Key|Digit)/, "")));
  const properties = { codes, ariaLabel: label, tabIndex: -1 };
  const button = element("button", properties, label, element("span", {}, ...caps));
  button.onpointerdown = (event) => {
    if (button.disabled) return;
    button.setPointerCapture(event.pointerId);
    hold(event.pointerId, codes[0]);
  };
  button.oncontextmenu = (event) => event.preventDefault();
  return button;
}
// On the window, since a new tuning may replace the button that a finger is on.
for (const type of ["pointerup", "pointercancel"]) {
  addEventListener(type, (event) => letGo(event.pointerId));
}

$("start").onclick = next;
$("restart").onclick = restart;
$("slow").onclick = slow;
$("finish").onclick = () => request("finish");
$("save").onclick = () => request("save_tuning");

// A press anywhere else leaves the panel first. That sends a number that was typed ahead of
// whatever the press does, and gives the keys back to the craft.
const focused = () => document.activeElement;
addEventListener(
  "pointerdown",
  ({ target }) => target !== focused() && focused().matches("input") && focused().blur(),
  { capture: true },
);
// Only a box for a number keeps the focus after a press, or Space would press a button again.
const giveKeysBack = () => focused().matches('[type="number"]') || focused().blur();
addEventListener("click", (event) => event.detail && giveKeysBack());
addEventListener("pointerup", () => setTimeout(giveKeysBack)); // a finger's drag ends in no click
// The keys are the panel's while it has the focus, so the flight waits.
$("sliders").addEventListener("focusin", () => phase === "flying" && releasing("pause"));

// The picture

const picture = $("picture");
const context = picture.getContext("bitmaprenderer");
let drawing = Promise.resolve();
let pressing = null; // the pointer that is down on it

function draw(data) {
  const decoding = createImageBitmap(data);
  drawing = drawing
    .then(() => decoding)
    .then((bitmap) => {
      const { width, height } = bitmap;
      if (picture.width !== width || picture.height !== height) {
        Object.assign(picture, { width, height });
        document.documentElement.style.setProperty("--shape", width / height);
      }
      context.transferFromImageBitmap(bitmap);
    })
    .catch(console.error)
    .then(() => send("drawn"));
}

function point(event) {
  const box = picture.getBoundingClientRect();
  const shares = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
  send("pointer", { place: shares.map((share) => Math.min(Math.max(share, 0), 1)) });
}

picture.onpointerdown = (event) => {
  if (event.button || !picture.classList.contains("pressable")) return;
  picture.setPointerCapture((pressing = event.pointerId));
  point(event);
};
picture.oncontextmenu = (event) => pressing !== null && event.preventDefault(); // a long touch
picture.onpointermove = (event) => event.pointerId === pressing && point(event);
picture.onlostpointercapture = (event) => {
  if (event.pointerId !== pressing) return;
  pressing = null;
  send("pointer", { place: null });
};

const [narrow, short] = [matchMedia("(max-width: 600px)"), matchMedia("(max-height: 500px)")];
const tellView = () => send("view", { narrow: narrow.matches, short: short.matches });
socket.onopen = narrow.onchange = short.onchange = tellView;

// The tuning panel

const sliders = new Map();

function slider({ key, type, optional, unit, reach, usual }) {
  const tune = (value) => {
    tuned = { at: performance.now() };
    request("tune", { key, value });
  };
  const name = key.split(".")[1].replaceAll("_", " ");
  const label = element("label", { htmlFor: key }, name, " ", element("small", {}, unit));
  if (type === "boolean") {
    const box = element("input", { id: key, type: "checkbox", onchange: () => tune(box.checked) });
    return { parts: [label, box], show: (value) => (box.checked = value) };
  }
  // A share runs evenly. Any other scale is cubic, with the usual value half way to its end.
  const [low, end] = reach ?? [0, 1];
  const power = end === 1 ? 1 : 3;
  const box = element("input", { id: key, type: "number", step: "any" });
  box.placeholder = optional ? "off" : "";
  const range = element("input", { type: "range", min: low / end, max: 1, step: 0.005 });
  Object.assign(range, { ariaLabel: name, hidden: !reach });
  let known; // Python's value
  let editing = false; // a change has begun, and has not been sent
  const show = (value) => {
    known = value;
    if (editing) return;
    box.value = value === false ? "" : value;
    // A slider in use stays where it was put, rather than at the rounded value's place.
    if (!range.matches(":focus")) range.value = Math.sign(value) * Math.abs(value / end) ** (1 / power);
  };
  box.oninput = () => (editing = true);
  range.oninput = () => {
    const value = end * range.value ** power;
    box.value = type === "integer" ? Math.round(value) : Number(value.toPrecision(3));
    if (optional && !value) box.value = "";
    editing = true;
  };
  const commit = () => {
    if (!editing) return;
    editing = false;
    if (box.validity.badInput) {
      tuned = { at: performance.now(), answered: true, refused: true };
      return show(known);
    }
    tune(box.value !== "" ? +box.value : optional ? false : usual);
  };
  range.onchange = range.onblur = box.onchange = box.onblur = commit;
  return { parts: [label, box, range], show };
}

// Sliders come and go as others are moved. Those that stay are left in place, with their focus.
function showSliders(settings) {
  const rows = [];
  const row = (key, make) => {
    if (!sliders.has(key)) sliders.set(key, make());
    rows.push(sliders.get(key).row);
    return sliders.get(key);
  };
  let table;
  for (const setting of settings) {
    if (table !== (table = setting.key.split(".")[0])) {
      row(table, () => ({ row: element("h3", {}, table) }));
    }
    const made = row(setting.key, () => {
      const { parts, show } = slider(setting);
      return { row: element("div", { className: "slider" }, ...parts), show };
    });
    made.show(setting.value);
    made.row.classList.toggle("moved", setting.value !== setting.usual);
  }
  const panel = $("sliders");
  for (const old of [...panel.children]) if (!rows.includes(old)) old.remove();
  rows.forEach((each, at) => each.parentNode || panel.insertBefore(each, panel.children[at] ?? null));
}

// What Python says

const items = (tag, texts) => texts.map((text) => element(tag, {}, text));

function showLayout({ name, buttons, pointer, goal, terms, notes }) {
  document.title = `${name} · lander fly`;
  $("name").textContent = name;
  $("goal").textContent = goal;
  $("terms").replaceChildren(...items("li", terms));
  $("notes").replaceChildren(...items("p", notes));
  bound = new Set(buttons.flatMap(({ codes }) => codes.map((code) => code.toLowerCase())));
  for (const side of ["left", "right"]) {
    $(side).replaceChildren(...buttons.filter(({ thumb }) => thumb === side).map(padButton));
  }
  showHeld();
  picture.classList.toggle("pressable", pointer || isBound("Pointer"));
}

function verdict({ outcome, passed, expected, duration, score, path }) {
  return [
    element("b", { className: passed ? "good" : outcome === "STOPPED" ? "" : "bad" }, outcome.replaceAll("_", " ")),
    expected ? (expected === outcome ? ", as expected," : `, not ${expected},`) : "",
    ` after ${duration.toFixed(2)} s, `,
    ...(score ? [element("b", {}, `score ${score}`), ", "] : []),
    path === null ? element("b", { className: "bad" }, "not saved yet") : `saved as ${path}`,
  ];
}

function attemptItem(attempt, index) {
  const judged = attempt.limits.map(({ name, value, limit, passed }) => {
    const words = `${name} ${value}${limit && ` (${limit})`}`;
    return element("span", { className: passed === false ? "bad" : "" }, words);
  });
  const details = judged.flatMap((part, at) => (at ? [" · ", part] : [part]));
  return element("li", { value: index + 1 }, ...verdict(attempt), element("small", {}, ...details));
}

function showBanner(words, aside) {
  if ($("banner").textContent === words + aside) return;
  $("banner").replaceChildren(...(words ? [words, element("small", {}, aside)] : []));
}

const ACTIONS = { ready: "Start", flying: "Pause", paused: "Resume", ended: "Again", failed: "Retry" };
let attempts = [];
let noticed; // a notice that was dismissed stays away until another request brings it back

function showStatus(status) {
  phase = document.body.dataset.phase = status.phase;
  $("start").firstChild.textContent = ACTIONS[phase];
  if (phase === "ready") showBanner($("goal").textContent, "Press Start, or any control.");
  else showBanner({ paused: "Paused", failed: "The attempt cannot go on." }[phase] ?? "", "");
  $("slow").ariaPressed = status.slow;
  $("retuned").hidden = !status.retuned;
  const { config } = status;
  $("config").textContent = config ? `Saved. Use it with --config ${config}` : "";
  if (noticed !== (noticed = `${status.requests} ${status.attempts.length} ${status.notice}`)) {
    $("notice").textContent = status.notice;
    $("alert").hidden = !status.notice;
  }
  // A screen reader would read the same list out again.
  if (JSON.stringify(attempts) !== JSON.stringify(status.attempts)) {
    attempts = status.attempts;
    $("log").hidden = false;
    $("attempts").replaceChildren(...attempts.map(attemptItem).reverse());
    $("latest").replaceChildren(...verdict(attempts.at(-1)));
  }
  if (status.requests !== requests) return; // or it would undo a later change
  showSliders(status.sliders);
  if (tuned.answered) return;
  Object.assign(tuned, { answered: true, refused: Boolean(status.notice) });
  if (!tuned.refused) tuned.then?.();
}
$("dismiss").onclick = () => ($("alert").hidden = true);

socket.binaryType = "arraybuffer";
socket.onmessage = ({ data }) => {
  if (typeof data !== "string") return draw(new Blob([data], { type: "image/jpeg" }));
  const message = JSON.parse(data);
  (message.type === "layout" ? showLayout : showStatus)(message);
};
socket.onclose = ({ reason }) => {
  document.body.dataset.phase = "closed";
  const saved = attempts.map(({ path }) => path).filter(Boolean);
  const files = saved.length > 3 ? `${saved.length} attempts, the last as ${saved.at(-1)}` : saved.join(", ");
  showBanner(reason || "lander fly has ended. You can close this tab.", files && `Saved ${files}`);
  for (const control of document.querySelectorAll("main button, #tuning :is(button, input)")) {
    control.disabled = true;
  }
};
