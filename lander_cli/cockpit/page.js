// Sends what the person does, and shows what comes back. Physics and painting are Python's.

const $ = (id) => document.getElementById(id);
const socket = new WebSocket(`ws://${location.host}/socket${location.search}`);
const send = (type, more) => {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ type, ...more }));
};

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
  for (const button of $("pad").children) {
    button.classList.toggle("held", isHeld(button.dataset.code));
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
  send("start");
  for (const code of new Set(held.values())) send("keydown", { code });
}

const pauseOrGo = () => (phase === "flying" ? releasing("pause") : go());
const restart = () => releasing("restart");
const next = () => (phase === "ended" ? restart() : pauseOrGo());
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

for (const button of $("pad").children) {
  button.onpointerdown = (event) => {
    button.setPointerCapture(event.pointerId);
    if (!button.disabled) hold(event.pointerId, button.dataset.code);
  };
  button.onlostpointercapture = (event) => letGo(event.pointerId);
  button.oncontextmenu = (event) => event.preventDefault();
}

$("start").onclick = next;
$("restart").onclick = restart;
$("slow").onclick = slow;
$("finish").onclick = () => send("finish");
$("save").onclick = () => send("save_tuning");
// Whatever was clicked gives the keys back, or Space would press it again.
addEventListener("click", (event) => {
  if (event.detail && !document.activeElement.matches('[type="number"]')) {
    document.activeElement.blur();
  }
});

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
      if (picture.width !== bitmap.width) picture.width = bitmap.width;
      if (picture.height !== bitmap.height) picture.height = bitmap.height;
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

const narrow = matchMedia("(max-width: 600px)");
socket.onopen = narrow.onchange = () => send("view", { narrow: narrow.matches });

// The tuning panel

const sliders = new Map();

function slider({ key, type, optional, low, high, usual }) {
  const tune = (value) => send("tune", { key, value });
  const label = element("label", { htmlFor: key }, key.split(".")[1].replaceAll("_", " "));
  if (type === "boolean") {
    const box = element("input", { id: key, type: "checkbox", onchange: () => tune(box.checked) });
    return { parts: [label, box], show: (value) => (box.checked = value) };
  }
  // A share runs evenly. Any other scale is cubic, with the usual value in the middle.
  const power = high === 1 ? 1 : 3;
  const span = (high === 1 ? 1 : Math.min(8 * usual || 100, high ?? Infinity)) - low;
  const placeholder = optional ? "off" : "";
  const box = element("input", { id: key, type: "number", step: "any", placeholder });
  const range = element("input", { type: "range", max: 1, step: 0.005, ariaLabel: label.textContent });
  range.oninput = () => {
    const value = low + span * range.value ** power;
    box.value = type === "integer" ? Math.round(value) : Number(value.toPrecision(3));
    if (optional && !value) box.value = "";
  };
  range.onchange = box.onchange = () => tune(box.value === "" ? optional ? false : usual : +box.value);
  const show = (value, refused) => {
    // An answer to an earlier change must not undo a later one.
    if (!refused && (range.matches(":active, :focus") || box.matches(":focus"))) return;
    box.value = value === false ? "" : value;
    range.value = (Math.max(value - low, 0) / span) ** (1 / power);
  };
  return { parts: [label, box, range], show };
}

function showSliders(settings, refused) {
  let table;
  for (const setting of settings) {
    if (!sliders.has(setting.key)) {
      if (table !== (table = setting.key.split(".")[0])) $("sliders").append(element("h3", {}, table));
      const { parts, show } = slider(setting);
      const row = $("sliders").appendChild(element("div", { className: "slider" }, ...parts));
      sliders.set(setting.key, { row, show });
    }
    const { row, show } = sliders.get(setting.key);
    show(setting.value, refused);
    row.classList.toggle("moved", setting.value !== setting.usual);
  }
}

// What Python says

const CAPS = { ArrowUp: "↑", ArrowDown: "↓", ArrowLeft: "←", ArrowRight: "→" };
const DEEDS = {
  "turn -1": "turn left",
  "turn 1": "turn right",
  "steer -1": "left",
  "steer 1": "right",
  "move -1": "left",
  "move 1": "right",
  "throttle -1": "reverse",
  "throttle_step 0.5": "more thrust",
  "throttle_step -0.5": "less thrust",
};

function showLayout({ name, kind, keys, pointer }) {
  document.title = `${name} · lander fly`;
  $("name").textContent = name;
  $("fire").textContent = kind === "rover" ? "Drive" : "Fire";
  const working = Object.entries(keys).filter(([, actions]) => Object.keys(actions).length);
  bound = new Set(working.map(([code]) => code.toLowerCase()));
  for (const button of $("pad").children) button.disabled = !isBound(button.dataset.code);
  picture.classList.toggle("pressable", pointer || isBound("Pointer"));

  const legend = new Map(pointer ? [["push", ["Pointer"]]] : []);
  for (const [code, actions] of working) {
    const words = Object.entries(actions).map(
      ([control, value]) => DEEDS[`${control} ${value}`] ?? (value === 1 ? control : `${control} ${value}`),
    );
    const deed = words.join(", ");
    legend.set(deed, [...(legend.get(deed) ?? []), CAPS[code] ?? code.replace(/^(Key|Digit)/, "")]);
  }
  for (const [deed, caps] of legend) {
    $("keys").append(element("li", {}, ...caps.map((cap) => element("kbd", {}, cap)), deed));
  }
}

function attemptItem({ outcome, passed, duration, limits, path }) {
  const judged = limits.map(({ name, value, limit, passed }) =>
    element("span", { className: passed ? "" : "bad" }, `${name} ${value}${limit && ` (${limit})`}`),
  );
  return element(
    "li",
    {},
    element("b", { className: passed ? "good" : "bad" }, outcome.replaceAll("_", " ")),
    ` after ${duration.toFixed(2)} s, `,
    path === null ? element("b", { className: "bad" }, "not saved yet") : `saved as ${path}`,
    element("small", {}, ...judged.flatMap((part, index) => (index ? [" · ", part] : [part]))),
  );
}

const PHASES = {
  ready: ["Start", "Ready. Press Start, or any control."],
  flying: ["Pause", ""],
  paused: ["Resume", "Paused"],
  ended: ["Again", ""],
};

let listed; // the attempts on show; a screen reader would read a new list out again

function showStatus(status) {
  phase = document.body.dataset.phase = status.phase;
  [$("start").firstChild.textContent, $("banner").textContent] = PHASES[phase];
  $("slow").ariaPressed = status.slow;
  $("notice").textContent = status.notice;
  $("log").hidden = !status.attempts.length;
  if (listed !== (listed = JSON.stringify(status.attempts))) {
    $("attempts").replaceChildren(...status.attempts.map(attemptItem));
  }
  showSliders(status.sliders, Boolean(status.notice));
}

socket.binaryType = "arraybuffer";
socket.onmessage = ({ data }) => {
  if (typeof data !== "string") return draw(new Blob([data], { type: "image/jpeg" }));
  const message = JSON.parse(data);
  (message.type === "layout" ? showLayout : showStatus)(message);
};
socket.onclose = ({ reason }) => {
  document.body.dataset.phase = "closed";
  $("banner").textContent = reason || "lander fly has ended. You can close this tab.";
  for (const control of document.querySelectorAll("button, input")) control.disabled = true;
};
