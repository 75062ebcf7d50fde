// Stands between a browser game and all that it takes from outside: clocks, timers, random numbers
// and input. It runs before the game's own scripts, and is the same for recording and replaying.
//
// Time passes only in `tick`. A frame is the events since the last tick, then the timers that are
// due, then the animation callbacks, and then a look at the game's state.
(() => {
  "use strict";
  document.currentScript.remove();
  if (window !== top) return;

  const replay = window.__landerReplay;
  const { stringify, parse } = JSON;
  const RealDate = Date;
  const readText = Response.prototype.text;
  const real = {};
  for (const name of ["requestAnimationFrame", "setTimeout", "fetch"]) real[name] = window[name].bind(window);

  /** A digest of what each function gives whose last digit is left to the browser. */
  function arithmetic() {
    const bits = new DataView(new ArrayBuffer(8));
    const names = "sin cos tan asin acos atan atan2 hypot exp log log2 log10 pow cbrt sinh cosh tanh".split(" ");
    return Object.fromEntries(names.map((name) => {
      let digest = 0;
      for (let n = 1; n < 400; n++) {
        bits.setFloat64(0, Math[name](n / (/^a(sin|cos)/.test(name) ? 401 : 61), 7 - n / 37));
        digest = mix(digest ^ bits.getUint32(4));
      }
      return [name, digest];
    }));
  }

  const setup = replay?.setup ?? {
    page: location.pathname + location.search + location.hash,
    seed: crypto.getRandomValues(new Uint32Array(1))[0],
    date: Date.now(),
    size: [innerWidth || 800, innerHeight || 600],
    screen: [screen.width, screen.height],
    scale: devicePixelRatio,
    touch: navigator.maxTouchPoints > 0,
    agent: navigator.userAgent,
    locale: navigator.language,
    zone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    arithmetic: arithmetic(),
    storage: { localStorage: { ...localStorage }, sessionStorage: { ...sessionStorage } },
  };
  if (replay) window.name = "";
  for (const name of replay ? ["localStorage", "sessionStorage"] : []) {
    window[name].clear();
    for (const pair of Object.entries(setup.storage?.[name] ?? {})) window[name].setItem(...pair);
  }

  let [now, frame, started, left] = [0, 0, false, false];
  let report = {}; // what this frame has to say besides the state
  let events = [];
  if (replay && setup.arithmetic) {
    report.unlike = Object.entries(arithmetic()).filter(([name, digest]) => digest !== setup.arithmetic[name]).map(([name]) => name);
  }

  /** Replace a method or a function, if this browser has it. `around` gets the original. */
  function wrap(owner, name, around) {
    const original = owner?.[name];
    if (typeof original !== "function") return;
    owner[name] = function (...args) {
      return around.call(this, (...given) => original.apply(this, given), ...args);
    };
  }
  const define = (owner, name, get) => Object.defineProperty(owner, name, { get, configurable: true });

  if (replay && setup.locale) define(Navigator.prototype, "language", () => setup.locale);

  // Faults.

  const place = (url) => url.replace(location.origin + "/", "").replace(/\?[^:]*/, "");
  const placesIn = (stack) =>
    [...String(stack).matchAll(/(?:at (?:async )?(?:new )?(\S+) \(|(\w*)@)?(https?:\/\/[^\s)]+):(\d+):\d+/g)]
      .filter((found) => !found[3].includes("/__lander/shim"))
      .map((found) => ({ line: `${place(found[3])}:${found[4]}`, name: found[1] ?? found[2] ?? "" }));

  function fail(error, at = placesIn(error?.stack)[0]?.line) {
    report.error ??= String(error).slice(0, 300) + (at ? ` at ${at}` : "");
  }
  function call(callback, ...args) {
    try {
      typeof callback === "function" ? callback.apply(window, args) : (0, eval)(callback);
    } catch (error) {
      fail(error);
      console.error(error);
    }
  }
  addEventListener("error", (event) => {
    if (!event.message.startsWith("ResizeObserver")) fail(event.error ?? event.message, `${place(event.filename)}:${event.lineno}`);
  });
  addEventListener("error", ({ target }) => target instanceof HTMLScriptElement && (report.unloaded ??= place(target.src) || "a script"), true);
  // A browser refuses sound and full screen at will, with a DOMException that does a game no harm.
  addEventListener("unhandledrejection", ({ reason }) => reason instanceof DOMException || fail(reason));

  const noted = new Set();
  function outside(source) {
    if (!noted.has(source) && noted.size < 20) (report.outside ??= []).push(source);
    noted.add(source);
  }
  addEventListener("securitypolicyviolation", (event) => outside(`the network (${event.blockedURI.split("?")[0].slice(0, 100)})`));
  for (const name of ["Worker", "SharedWorker", "WebSocket", "ResizeObserver", "IntersectionObserver"]) {
    if (window[name]) window[name] = new Proxy(window[name], { construct: (...args) => (outside(name), Reflect.construct(...args)) });
  }
  wrap(window.IDBFactory?.prototype, "open", (open, ...args) => (outside("IndexedDB"), open(...args)));
  wrap(Navigator.prototype, "getGamepads", (get) => ([...get()].some(Boolean) && outside("a gamepad"), get()));
  for (const [owner, name, source] of [
    [window.BaseAudioContext?.prototype, "currentTime", "the audio clock"],
    [HTMLMediaElement.prototype, "currentTime", "the audio clock"],
    [Document.prototype, "cookie", "cookies"],
  ]) {
    const { get } = (owner && Object.getOwnPropertyDescriptor(owner, name)) ?? {};
    if (get) define(owner, name, function () { return outside(source), get.call(this); });
  }
  wrap(Element.prototype, "requestPointerLock", (lock, ...args) => (outside("pointer lock"), replay ? Promise.resolve() : lock(...args)));

  // Clocks. They stand still within a frame, but creep on for a loop that waits for them.

  let reads = 0;
  const clock = () => (++reads % 10000 ? now : ((report.waited = (report.waited ?? 0) + 1), ++now));
  const date = () => Math.floor(setup.date + clock());
  performance.now = clock;
  define(performance, "timeOrigin", () => setup.date);
  define(Event.prototype, "timeStamp", () => now);
  define(document.timeline ?? {}, "currentTime", () => now);
  RealDate.now = date;
  window.Date = new Proxy(RealDate, {
    construct: (target, args, made) => Reflect.construct(target, args.length ? args : [date()], made),
    apply: () => String(new RealDate(date())),
  });

  const [timers, animations] = [new Map(), new Map()];
  let [lastId, inTimer, inAnimation] = [0, false, false];
  // A timer between one animation callback and the request for the next only holds that back. The
  // frames of a tape hide a small change to it, so its delay is reported, for that animation.
  let pause = 0;
  const sources = new Map();
  const nameOf = (callback) => sources.get(String(callback)) ?? sources.set(String(callback), sources.size).size - 1;
  const timer = (repeats) => (callback, delay, ...args) => {
    delay = Math.max(Math.trunc(delay) || 0, repeats || inTimer ? 4 : 0);
    timers.set(++lastId, { callback, args, due: now + delay, every: repeats && delay, pause: inAnimation && !repeats ? delay : 0 });
    return lastId;
  };
  [window.setTimeout, window.setInterval] = [timer(false), timer(true)];
  window.clearTimeout = window.clearInterval = window.cancelIdleCallback = (id) => void timers.delete(+id);
  window.requestIdleCallback = (callback) => timer(false)(callback, 1, { didTimeout: false, timeRemaining: () => 0 });
  window.requestAnimationFrame = window.webkitRequestAnimationFrame = (callback) => {
    if (pause) [(report.held ??= {})[nameOf(callback)], pause] = [pause, 0];
    return animations.set(++lastId, callback), lastId;
  };
  window.cancelAnimationFrame = window.webkitCancelAnimationFrame = (id) => void animations.delete(id);

  // Random numbers. Each frame has a stream of its own, so one more draw moves no later frame's.

  let [counter, draws, stacks] = [0, 0, new Map()];
  function mix(word) {
    word = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
    word = Math.imul(word ^ (word >>> 13), 0xc2b2ae35);
    return (word ^ (word >>> 16)) >>> 0;
  }
  const word = () => mix(mix(mix(setup.seed) + frame) ^ mix(++counter));
  function drawn(from) {
    draws++;
    if (!replay) return;
    const [holder, limit] = [{}, Error.stackTraceLimit];
    Error.stackTraceLimit = 2;
    Error.captureStackTrace(holder, from);
    Error.stackTraceLimit = limit;
    stacks.set(holder.stack, (stacks.get(holder.stack) ?? 0) + 1);
  }
  Math.random = function random() {
    drawn(random);
    return (word() * 2 ** 21 + (word() >>> 11)) / 2 ** 53;
  };
  crypto.getRandomValues = function fill(array) {
    drawn(fill);
    const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
    bytes.forEach((_, at) => (bytes[at] = word()));
    return array;
  };
  crypto.randomUUID = function uuid() {
    drawn(uuid);
    return "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () => (word() % 16).toString(16));
  };
  const siteNames = new Map();
  function sites() {
    const counts = {};
    for (const [stack, count] of stacks) {
      if (!siteNames.has(stack)) siteNames.set(stack, placesIn(stack).map(({ line, name }) => `${line} ${name}`).join("\t"));
      counts[siteNames.get(stack)] = (counts[siteNames.get(stack)] ?? 0) + count;
    }
    return counts;
  }

  // Loading. No frame passes while the game waits for a file, so that always takes the same frames.

  const loading = new Set();
  function hold(promise, most = 10000) {
    const limit = new Promise((done) => real.setTimeout(done, most));
    const wait = Promise.race([promise, limit]).catch(() => {}).then(() => loading.delete(wait));
    loading.add(wait);
    return promise;
  }
  const listen = EventTarget.prototype.addEventListener;
  const first = (target, ...types) => new Promise((done) => types.forEach((type) => listen.call(target, type, done, { once: true })));
  hold(first(window, "load").then(() => document.fonts.ready), 60000);
  for (const [owner, ...names] of [
    [window, "fetch", "createImageBitmap"],
    [Response.prototype, "json", "text", "arrayBuffer", "blob"],
    [window.BaseAudioContext?.prototype, "decodeAudioData"],
    [HTMLImageElement.prototype, "decode"],
    [FontFace.prototype, "load"],
    [Object.getPrototypeOf(document.fonts), "load"],
    [WebAssembly, "compile", "compileStreaming", "instantiate", "instantiateStreaming"],
  ]) {
    for (const name of names) wrap(owner, name, (load, ...args) => hold(load(...args)));
  }
  wrap(XMLHttpRequest.prototype, "send", function (send, ...args) {
    hold(first(this, "loadend"));
    return send(...args);
  });
  for (const [kind, most] of [[HTMLImageElement, 10000], [HTMLScriptElement, 2000]]) {
    const { set } = Object.getOwnPropertyDescriptor(kind.prototype, "src");
    Object.defineProperty(kind.prototype, "src", {
      set(address) {
        hold(first(this, "load", "error"), most);
        set.call(this, address);
      },
    });
  }
  HTMLMediaElement.prototype.addEventListener = function (type, ...rest) {
    if (/^(canplay|loaded)/.test(type) && this.readyState < 4) hold(first(this, type, "error"), 2000);
    return EventTarget.prototype.addEventListener.call(this, type, ...rest);
  };

  // Input. While recording, the game gets the real events, and each is noted as it passes.

  const KINDS = {
    KeyboardEvent: "keydown keyup keypress",
    MouseEvent: "mousedown mouseup mousemove mouseover mouseout mouseenter mouseleave click dblclick auxclick contextmenu",
    PointerEvent: "pointerdown pointerup pointermove pointerover pointerout pointerenter pointerleave pointercancel",
    WheelEvent: "wheel",
    Event: "touchstart touchmove touchend touchcancel input change focus blur visibilitychange resize animationend transitionend",
  };
  const kindOf = new Map(Object.entries(KINDS).flatMap(([kind, types]) => types.split(" ").map((type) => [type, window[kind]])));
  const SPOTS = "clientX clientY pageX pageY screenX screenY".split(" ");
  const NUMBERS = "keyCode which charCode location button buttons detail offsetX offsetY layerX layerY x y movementX movementY deltaX deltaY deltaMode wheelDelta pointerId pressure width height".split(" ").concat(SPOTS);
  const OTHERS = "key code repeat altKey ctrlKey metaKey shiftKey pointerType isPrimary animationName propertyName pseudoElement".split(" ");
  const TOUCHES = ["touches", "targetTouches", "changedTouches"];
  const picked = (from, names) => Object.fromEntries(names.filter((name) => from[name]).map((name) => [name, from[name]]));

  /** The way to a node: an id, or "" for the body, and then a child's place at each level. */
  function pathTo(node) {
    if (!(node instanceof Element)) return node === document ? "document" : "window";
    if (node === document.documentElement || !document.body?.contains(node)) return "html";
    if (node === document.body || (node.id && document.getElementById(node.id) === node)) return [node === document.body ? "" : node.id];
    return [...pathTo(node.parentNode), [...node.parentNode.children].indexOf(node)];
  }
  const renamed = new Map(); // what stands for each recorded way that no longer leads to its element
  function nodeAt(path = [""]) {
    if (!Array.isArray(path)) return { window, document }[path] ?? document.documentElement;
    const root = path[0] ? document.getElementById(path[0]) : document.body;
    return path.slice(1).reduce((node, at) => node?.children[at], root);
  }
  /** An element with no id is known by its place, which another may take, and so by this too. */
  const looksOf = (node) => `${node.tagName} ${node.children.length ? "" : node.textContent.trim().slice(0, 20)}`;
  /** An element that has another id or place is found by its looks, or where the player pointed. */
  function targetOf(noted) {
    const [node, way] = [nodeAt(noted.target), String(noted.target)];
    if (node && (!noted.looks || noted.looks === looksOf(node))) return node;
    const alike = noted.looks ? [...document.body.querySelectorAll("*")].filter((each) => looksOf(each) === noted.looks) : [];
    if (alike.length === 1) return alike[0];
    const spot = noted.changedTouches?.[0] ?? noted;
    if (!/out$|leave$/.test(noted.type) && (spot.clientX || spot.clientY)) renamed.set(way, elementAt(spot));
    if (!node && /click|down|start/.test(noted.type) && noted.target[0] && !nodeAt([noted.target[0]])) report.gone ??= `#${noted.target[0]}`;
    return renamed.get(way) ?? node ?? document.activeElement;
  }
  const elementAt = ({ clientX = 0, clientY = 0 }) => document.elementFromPoint(clientX, clientY);
  const isOff = (node) => Boolean(node?.closest?.(":disabled:not(fieldset)"));

  const AIMED = /^(mouse|pointer)(down|move)$|click$|^(contextmenu|wheel|touchstart)$/;
  /** Whether a player could point at an element: where they did, or anywhere if it has moved. */
  function isInReach(target, noted) {
    if (!(target instanceof Element)) return true;
    if (isOff(target)) return false;
    const { clientX = 0, clientY = 0 } = noted.changedTouches?.[0] ?? noted;
    const isAt = (x, y) => target.contains(document.elementFromPoint(x, y));
    if (isAt(clientX, clientY)) return true;
    const { left, top, width, height } = target.getBoundingClientRect();
    return [0.5, 0.1, 0.9].some((across, _, all) => all.some((down) => isAt(left + across * width, top + down * height)));
  }
  /** A change may have disabled, hidden or covered what an event went to. What covers it gets it. */
  function receiverOf(noted) {
    if (noted.type.startsWith("key")) return keyReceiver(noted);
    const target = targetOf(noted);
    if ("value" in noted && (isOff(target) || target.readOnly || !isSeen(target))) return null;
    if ("style" in noted && noted.style !== styleBehind(target, noted)) return null;
    if (/^pointer(move|up)$/.test(noted.type) && noted.pointerType !== "touch" && (captor || noted.captured)) return captor ?? elementAt(noted);
    if (!AIMED.test(noted.type) || noted.unreached || isInReach(target, noted)) return target;
    // A replay outruns CSS, which may still be bringing it into view. And a player can scroll.
    for (const each of document.getAnimations()) if (each.effect.getComputedTiming().endTime < Infinity) each.finish();
    const [left, top] = [scrollX, scrollY];
    target.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
    const reached = isInReach(target, noted);
    scrollTo({ left, top, behavior: "instant" });
    if (reached) return target;
    const other = elementAt(noted.changedTouches?.[0] ?? noted);
    return isOff(other) ? null : other;
  }

  /** The CSS that an event is owed to. If that has changed, it does not come as the tape says. */
  function styleBehind(target, { type, pseudoElement }) {
    if (type === "pointermove") return target instanceof Element && (getComputedStyle(target).touchAction === "none" || styleBehind(target.parentElement, { type }));
    const [style, kind] = [getComputedStyle(target, pseudoElement), type.replace("end", "")];
    return ["Duration", "Delay", "IterationCount"].map((part) => style[kind + part] ?? "").join(" ");
  }

  // A tape also holds what the browser made of the player's input, which the game has a say in: where
  // the focus and the pointer are, and which events follow from others. A replay works those out again.

  const isSeen = (node) => node.checkVisibility?.({ visibilityProperty: true }) ?? true;
  let [tabbed, cancelled, pressed, lastKey, captor] = [false, new Set(), null, null, null];
  function keyReceiver(noted) {
    if (tabbed) targetOf(noted).focus?.({ preventScroll: true });
    tabbed = false;
    if (isOff(document.activeElement) || !isSeen(document.activeElement)) document.activeElement.blur();
    return document.activeElement;
  }
  const isSafari = /Macintosh.*Version\/.*Safari/.test(setup.agent); // where a click focuses no button
  function moveFocus(target) {
    for (let node = target; node instanceof Element; node = node.parentElement) {
      if (node.matches(`[tabindex], [contenteditable], input, select, textarea${isSafari ? "" : ", a[href], button, summary"}`)) return node.focus({ preventScroll: true });
    }
    document.activeElement.blur();
  }
  /** Whether the event that this one follows from has been cancelled, or has gone elsewhere. */
  function isPrevented(noted) {
    const { type, detail, target } = noted;
    if (lastKey?.frame === frame && (/^(keypress|input)$/.test(type) || (type === "click" && !detail))) {
      return lastKey.prevented || (type !== "keypress" && String(target) === lastKey.way && lastKey.target !== targetOf(noted));
    }
    return /^mouse(down|up)$|click$/.test(type) && (cancelled.has("touchstart") || cancelled.has("touchend") || (type.startsWith("mouse") && cancelled.has("pointerdown")));
  }
  /** Do what the browser does once an event has been handled. `later` are the frame's other events. */
  function followUp(noted, target, prevented, later) {
    const { type, key } = noted;
    if (type === "pointerdown") cancelled.clear();
    if (type === "pointerup" || type === "pointercancel") captor = null;
    if (prevented) cancelled.add(type);
    if (type === "mousedown" && !prevented) moveFocus(target);
    if (type === "click" && !prevented) target.closest?.("label")?.control?.focus({ preventScroll: true });
    if (!type.startsWith("key")) return void (lastKey = null);
    if (type === "keyup" && key === " ") prevented ||= pressed !== target;
    lastKey = { frame, target, prevented, way: String(noted.target) };
    if (type === "keydown" && key === "Tab") tabbed = !prevented;
    if (type === "keydown" && key === " ") pressed = prevented ? null : target;
    const presses = type === "keyup" ? key === " " : type === "keypress" && key === "Enter";
    if (presses && !prevented && target.matches("button, [type=button], [type=submit]") && !later.some((each) => each.type === "click" && !each.detail)) {
      dispatchAsTrusted(target, new PointerEvent("click", { bubbles: true, cancelable: true, composed: true, view: window }));
    }
  }

  let [hidden, focused, size, scrolled] = [false, true, setup.size, [0, 0]];
  define(document, "hidden", () => hidden);
  define(document, "visibilityState", () => (hidden ? "hidden" : "visible"));
  document.hasFocus = () => focused;
  const isHidden = Object.getOwnPropertyDescriptor(Document.prototype, "hidden").get.bind(document);

  function heed(noted) {
    if (noted.type === "visibilitychange") hidden = noted.hidden;
    if (noted.type === "focus" || noted.type === "blur") focused = noted.type === "focus";
  }
  function hear(event) {
    const { type, target } = event;
    // The game's own doings, an element's focus and a tick box's change all follow by themselves.
    if (!event.isTrusted || ((type === "focus" || type === "blur") && target !== window)) return;
    if ((type === "input" || type === "change") && /checkbox|radio/.test(target.type)) return;
    if (replay || !started || type === "resize") return event.stopImmediatePropagation();
    if (String(scrolled) !== String([scrollX, scrollY])) events.push({ scroll: (scrolled = [scrollX, scrollY]) });
    const noted = { type, target: pathTo(target), ...picked(event, NUMBERS), ...picked(event, OTHERS) };
    if (Array.isArray(noted.target) && noted.target.length > 1) noted.looks = looksOf(target);
    if (target instanceof HTMLCanvasElement && "offsetX" in event) noted.box = [target.clientWidth, target.clientHeight];
    if (/^(animation|transition)end$/.test(type) || (type === "pointermove" && event.pointerType === "touch")) noted.style = styleBehind(target, noted);
    if (type.startsWith("pointer") && target.hasPointerCapture?.(event.pointerId)) noted.captured = true;
    if (!event.bubbles) noted.bubbles = false;
    if (type === "visibilitychange") noted.hidden = isHidden();
    if (type === "input" || type === "change") noted.value = target.value;
    for (const name of event.touches ? TOUCHES : []) {
      noted[name] = [...event[name]].map((touch) => ({ ...picked(touch, [...SPOTS, "identifier"]), target: pathTo(touch.target) }));
    }
    if (AIMED.test(type) && !isInReach(target, noted)) noted.unreached = true; // as by a key
    events.push(noted);
    heed(noted);
  }
  for (const type of kindOf.keys()) addEventListener(type, hear, { capture: true, passive: true });

  function dispatch(noted, later = []) {
    if (noted.scroll) scrollTo(...noted.scroll);
    const target = kindOf.has(noted.type) && !isPrevented(noted) && receiverOf(noted);
    if (!target) return;
    if (noted.box?.every(Boolean)) {
      // A player points at the picture, whatever size it is now shown at.
      const scales = { X: target.clientWidth / noted.box[0], Y: target.clientHeight / noted.box[1] };
      noted = { ...noted };
      for (const name of ["offsetX", "offsetY", "layerX", "layerY"]) noted[name] = (noted[name] ?? 0) * scales[name.at(-1)];
    }
    const options = { ...picked(noted, OTHERS), bubbles: noted.bubbles ?? true, cancelable: true, composed: true, view: window };
    const event = new (kindOf.get(noted.type))(noted.type, options);
    const give = (name, value) => Object.defineProperty(event, name, { value });
    for (const name of NUMBERS) if (name in event || name in noted) give(name, noted[name] ?? 0);
    for (const name of OTHERS) if (name in noted) give(name, noted[name]);
    for (const name of TOUCHES.filter((name) => name in noted)) {
      const blank = Object.fromEntries([...SPOTS, "identifier"].map((name) => [name, 0]));
      const touches = noted[name].map((touch) => ({ ...blank, ...touch, target: nodeAt(touch.target) ?? target }));
      give(name, Object.assign(touches, { item: (at) => touches[at] ?? null }));
    }
    if ("value" in noted) target.value = noted.value;
    heed(noted);
    replay && noted.type !== "resize" ? dispatchAsTrusted(target, event) : target.dispatchEvent(event);
    followUp(noted, target, event.defaultPrevented, later);
  }

  // No script can set `isTrusted`, so in a replay each listener gets a stand-in for the event.

  const [standIns, relays] = [new WeakMap(), new WeakMap()];
  const shown = (event) => standIns.get(event) ?? event;
  function dispatchAsTrusted(target, event) {
    const bound = (value, name) => (typeof value === "function" && name !== "constructor" ? value.bind(event) : value);
    const get = (_, name) => name === "isTrusted" || bound(event[name], name);
    standIns.set(event, new Proxy(event, { get, set: (_, name, value) => Reflect.set(event, name, value) }));
    const [name, nodes] = [`on${event.type}`, new Set([window])];
    for (let node = target; node; node = node.parentNode) nodes.add(node);
    const restorers = [...nodes].filter((node) => typeof node[name] === "function").map((node) => {
      const handler = node[name];
      const restore = () => node[name] === relay && (node[name] = handler);
      const relay = (node[name] = (given) => (restore(), handler.call(node, shown(given))));
      return restore;
    });
    target.dispatchEvent(event);
    restorers.forEach((restore) => restore());
  }
  function relayFor(listener) {
    if (!relays.has(listener)) {
      relays.set(listener, function (event) {
        return typeof listener === "function" ? listener.call(this, shown(event)) : listener.handleEvent(shown(event));
      });
    }
    return relays.get(listener);
  }
  for (const name of replay ? ["addEventListener", "removeEventListener"] : []) {
    wrap(EventTarget.prototype, name, (change, type, listener, ...rest) =>
      change(type, kindOf.has(type) && Object(listener) === listener ? relayFor(listener) : listener, ...rest));
  }
  const current = Object.getOwnPropertyDescriptor(window, "event");
  if (replay) Object.defineProperty(window, "event", { get: () => shown(current.get.call(window)) });

  let answers = [];
  for (const name of ["alert", "confirm", "prompt"]) {
    wrap(window, name, (ask, ...args) => {
      report.dialogs = (report.dialogs ?? 0) + 1;
      if (replay) return answers.shift()?.answer ?? null;
      const answer = ask(...args) ?? null;
      events.push({ answer });
      return answer;
    });
  }

  // Frames.

  /** Let the promises that a callback has settled run on, as they would before the next one. */
  async function settle() {
    for (let turn = 0; turn < 12; turn++) await null;
  }

  async function tick(time) {
    time = Math.max(time, now);
    for (let count = 0; count < 1000; count++) {
      let [id, next] = [];
      for (const [at, each] of timers) if (each.due <= time && !(next?.due <= each.due)) [id, next] = [at, each];
      if (!next) break;
      now = Math.max(now, next.due);
      // After a long pause an interval does not make up for all that it missed.
      next.every ? (next.due = (time - now > 250 ? time : now) + next.every) : timers.delete(id);
      [inTimer, pause] = [true, next.pause];
      call(next.callback, ...next.args);
      await settle();
      [inTimer, pause] = [false, 0];
    }
    now = Math.max(now, time);
    inAnimation = true;
    for (const [id, callback] of [...animations]) {
      if (animations.delete(id)) call(callback, now), await settle();
    }
    inAnimation = false;
  }

  function stateAsText() {
    const look = window.landerState ?? (typeof landerState === "function" && landerState);
    if (typeof look !== "function") return (report.unwatched = true), "null";
    try {
      return stringify(look() ?? null) ?? "null";
    } catch (error) {
      if (!report.error) fail(error), (report.error = `its state function failed: ${report.error.split("\n")[0]}`);
      return "null";
    }
  }

  /** What the game has changed in its storage. */
  function saves() {
    const changes = Object.entries(setup.storage ?? { localStorage: {}, sessionStorage: {} }).flatMap(([name, before]) =>
      Object.keys({ ...before, ...window[name] }).map((key) => [`${name}.${key}`, window[name].getItem(key), before[key] ?? null]));
    return Object.fromEntries(changes.filter(([, value, before]) => value !== before));
  }

  let lastOutcomes = 1;
  function endFrame(time) {
    const state = report.left ? "null" : stateAsText();
    const outcomes = state.split('"outcome":"').length;
    if (outcomes > lastOutcomes) report.saves = saves();
    lastOutcomes = outcomes;
    Object.assign(report, { time, draws }, replay ? stacks.size && { sites: sites() } : { events });
    const line = `{"state":${state},${stringify(report).slice(1)}`;
    [report, events, stacks, frame, counter, draws, reads] = [{}, [], new Map(), frame + 1, 0, 0, 0];
    return line;
  }

  // A game that loads another page, or its own again, ends there. That page begins a new recording.
  window.navigation?.addEventListener("navigate", (event) => {
    if (event.destination.sameDocument || event.downloadRequest !== null) return;
    left = true;
    if (replay) event.preventDefault();
  });
  window.navigation?.addEventListener("navigateerror", () => (left &&= Boolean(replay)));

  if (replay) prepareReplay();
  else record();

  function record() {
    const session = `${setup.date}-${setup.seed}`;
    let [lines, sent, origin, lastSent] = [[stringify({ start: setup })], 0, undefined, 0];
    function send(leaving) {
      const [address, body] = [`/__lander/frames?session=${session}&part=${sent++}`, lines.join("\n")];
      lines = [];
      if (!(leaving && navigator.sendBeacon(address, body))) real.fetch(address, { method: "POST", body }).catch(() => {});
    }
    async function loop(stamp) {
      real.requestAnimationFrame(loop);
      if (loading.size || left) return;
      [started, origin] = [true, origin ?? stamp - 1000 / 60];
      if (String(size) !== String([innerWidth, innerHeight])) {
        events.push({ type: "resize", target: "window", size: (size = [innerWidth, innerHeight]) });
        dispatch(events.at(-1));
        await settle();
      }
      const time = Math.round((stamp - origin) * 10) / 10;
      await tick(time);
      lines.push(endFrame(time));
      if (stamp - lastSent > 80) (lastSent = stamp), send(false);
    }
    real.requestAnimationFrame(loop);
    // A browser that quits may send nothing more, but this request ends with the page.
    const presence = new AbortController();
    (async () => {
      while (!presence.signal.aborted) {
        await real.fetch("/__lander/presence", { method: "POST", signal: presence.signal }).then((answer) => readText.call(answer)).catch(() => {});
        await new Promise((done) => real.setTimeout(done, 200));
      }
    })();
    addEventListener("pagehide", () => (send(true), presence.abort()));
    addEventListener("pageshow", (event) => event.persisted && location.reload());
  }

  function prepareReplay() {
    let readsPixels = false;
    window.open = () => null;
    Object.assign(Element.prototype, {
      setPointerCapture() { captor = this; },
      releasePointerCapture() { if (captor === this) captor = null; },
      hasPointerCapture() { return captor === this; },
    });
    Element.prototype.requestFullscreen = () => Promise.resolve();
    if (!replay.drawn) {
      const contexts = [CanvasRenderingContext2D, OffscreenCanvasRenderingContext2D, WebGLRenderingContext, WebGL2RenderingContext];
      const painting = "fill stroke fillRect strokeRect clearRect fillText strokeText putImageData clear drawArrays drawElements";
      for (const { prototype } of [...contexts, HTMLCanvasElement, OffscreenCanvas]) {
        for (const name of painting.split(" ")) if (name in prototype) prototype[name] = () => {};
        wrap(prototype, "drawImage", (draw, image) => draw(image, 0, 0, 0, 0)); // which still refuses a bad image
        for (const name of ["getImageData", "readPixels", "toDataURL", "toBlob", "convertToBlob"]) {
          wrap(prototype, name, (read, ...args) => ((readsPixels = true), read(...args)));
        }
      }
    }
    const { port1, port2 } = new MessageChannel();
    const nextTask = () => new Promise((done) => ((port1.onmessage = done), port2.postMessage(0)));

    window.__lander = {
      /** Returns a line for each frame, or null if the game needs the pixels that were not drawn. */
      async play(text) {
        const lines = [];
        for (const [time, given] of parse(text)) {
          await nextTask();
          while (loading.size) await Promise.all(loading), await nextTask();
          answers = given.filter((noted) => "answer" in noted);
          // A browser does this with its first picture, which a replay may outrun.
          if (!frame && document.activeElement === document.body) document.querySelector("[autofocus]")?.focus();
          for (const [at, noted] of left ? [] : given.entries()) dispatch(noted, given.slice(at + 1)), await settle();
          while (loading.size) await Promise.all(loading), await nextTask();
          if (left) report.left = true;
          else await tick(time);
          lines.push(endFrame(time));
          if (readsPixels) return null;
        }
        return lines.join("\n");
      },

      /** Returns the part of the page to film: its largest canvas, unless that is a mere detail. */
      area() {
        const whole = { x: scrollX, y: scrollY, width: innerWidth, height: innerHeight };
        const areas = [...document.querySelectorAll("canvas")].map((canvas) => {
          const { left, top, right, bottom } = canvas.getBoundingClientRect();
          const [x, y] = [Math.max(left, 0), Math.max(top, 0)].map(Math.ceil);
          const [width, height] = [Math.min(right, innerWidth) - x, Math.min(bottom, innerHeight) - y].map((side) => Math.max(Math.floor(side), 0));
          return { x: x + scrollX, y: y + scrollY, width, height };
        });
        const [largest] = areas.sort((a, b) => b.width * b.height - a.width * a.height);
        return largest?.width * largest?.height >= 160 * 120 ? largest : whole;
      },
    };
  }
})();
