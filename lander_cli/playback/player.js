// The clock, the controls and the readings. The address holds the flight and the frame.

const MOST_CHARTS = 8, SLOW_SECONDS = 1.5;

function address() {
  const given = new URLSearchParams(location.hash.slice(1)), frame = parseInt(given.get("frame"));
  return { flight: given.get("flight") ?? "", frame: Number.isNaN(frame) ? undefined : frame, t: parseFloat(given.get("t")) };
}

class Player {
  constructor() {
    this.diagram = new Diagram($("diagram"), () => this.refresh(), (entity) => entity && (this.choose(entity), this.read()));
    const slower = (by) => ($("speed").selectedIndex = Math.min(Math.max($("speed").selectedIndex + by, 0), $("speed").length - 1));
    const actions = [
      ["play", " ", () => (this.playing ? this.seek(this.t, true) : this.play())],
      ["back", "ArrowLeft", (event) => this.step(event.shiftKey ? -10 : -1)],
      ["on", "ArrowRight", (event) => this.step(event.shiftKey ? 10 : 1)],
      ["difference", "d", () => this.difference && this.seek(this.difference.t)],
      ["ending", "s", () => this.playEnding()],
      ["closer", "+", () => this.diagram.zoomBy(1.5)],
      ["farther", "-", () => this.diagram.zoomBy(1 / 1.5)],
      ["fit", "f", () => this.diagram.fit(!this.diagram.whole)],
      [null, "Home", () => this.seek(this.span[0])],
      [null, "End", () => this.seek(this.span[1])],
      [null, "[", () => slower(-1)],
      [null, "]", () => slower(1)],
    ];
    for (const [id, , act] of actions) if (id) $(id).onclick = (event) => this.tracks && (event.detail && $(id).blur(), act(event));
    $("speed").addEventListener("pointerdown", () => $("speed").addEventListener("change", () => $("speed").blur(), { once: true }));
    addEventListener("keydown", (event) => {
      const act = actions.find(([, key]) => key?.toLowerCase() === event.key.toLowerCase())?.[2], { target } = event;
      const taken = target.matches("select") || (event.key === " " && target.matches("button, summary")) || document.querySelector("dialog[open]");
      if (act && this.tracks && !taken && !(event.ctrlKey || event.metaKey || event.altKey)) event.preventDefault(), act(event);
    });
    $("scrub").oninput = () => this.seek($("scrub").valueAsNumber, true);
    $("charts").onpointerdown = $("charts").onpointermove = (event) => {
      const { left, width } = $("charts").getBoundingClientRect(), [start, end] = this.span;
      if (event.buttons) this.seek(start + ((event.clientX - left) / width) * (end - start), true);
    };
    new ResizeObserver(() => this.tracks && this.chart()).observe($("stage"));
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.tracks && this.chart();
    addEventListener("hashchange", () => reels.has(address().flight) && this.open(address().flight, address()));
  }

  /** Without a frame, one flight opens at its start, and several where the first of them ends. */
  async open(key, { frame, t } = {}) {
    const reel = await loadReel((this.wanted = key));
    if (this.wanted !== key) return;
    const { tracks, difference } = Object.assign(this, reel, { key }), main = tracks.at(-1);
    this.span = [Math.min(...tracks.map(({ t }) => t[0])), Math.max(...tracks.map(({ t }) => t.at(-1)))];
    this.times = Float64Array.from(new Set(tracks.flatMap(({ t }) => [...t]))).sort();
    this.touchdown = (main.craft.form === "lander" && main.events.find(({ name }) => name === "contact")?.t) || main.t.at(-1);
    [$("scrub").min, $("scrub").max] = this.span;
    this.diagram.show(tracks);
    this.describe();
    const [, list, id] = difference?.column.match(/^(.+?)\[(.*)\]/) ?? [];
    const usual = (main.craft.form === "rover" ? ["heading", "slip"] : [main.own.has("altitude") ? "altitude" : "y", "vy"]);
    this.charted = new Set([difference?.column, ...usual, [...main.own.values()].find(({ control, labels, values }) => control && !labels && values.some((value) => Math.abs(value - values[0]) > 0))?.name]);
    const crowd = main.crowds.find(({ ids }) => ids.values.length);
    this.choose(list ? { list, id } : crowd && !main.x ? { list: crowd.name, id: textOf(crowd.ids, 0) } : null);
    const usualTime = tracks.length > 1 ? this.touchdown : this.span[0];
    if (frame === undefined) this.seek(usualTime, true);
    else this.seek(Number.isFinite(t) ? t : this.timeOf(frame), true);
    $("player").dispatchEvent(new Event("opened"));
  }

  describe() {
    const { tracks, difference } = this, tint = (n) => `tint${n === tracks.length - 1 ? 0 : 1 + (n % 4)}`;
    this.tints = tracks.map((_, n) => tint(n));
    $("verdicts").replaceChildren(...tracks.map(({ label, verdict, passed }, n) =>
      element("li", {}, element("b", { className: tint(n) }, label), " ", element("span", { className: passed ? "" : "failed" }, verdict))));
    const mark = (t, title, className) => {
      const made = element("button", { title, className, ariaLabel: title, tabIndex: -1, onclick: () => this.seek(t) });
      made.style.left = this.shareOf(t);
      return made;
    };
    $("marks").replaceChildren(
      ...tracks.flatMap((track, n) => [...track.events, { name: "end", frame: track.frame.at(-1) }].map(({ name, frame }) =>
        mark(track.t[placeOf(track.frame, frame)], `${track.label}: ${name}, frame ${frame}`, tint(n)))),
      ...(difference ? [mark(difference.t, `First difference: ${difference.column}, frame ${difference.frame}`, "first")] : []),
    );
    $("difference").hidden = !difference;
    $("picking").hidden = !tracks.some(({ crowds }) => crowds.length);
    const [kept, all] = [({ t }) => t.length, ({ frames }) => frames].map((count) => tracks.reduce((sum, track) => sum + count(track), 0).toLocaleString("en"));
    $("thinned").textContent = [
      kept !== all && `To keep this page small, it holds ${kept} of ${all} frames: all those near the touchdown, the end and the first difference, and some of the rest.`,
      tracks.some(({ crowds }) => crowds.some(({ whole }) => !whole)) && "Each frame has only the first of its objects.",
      tracks.some(({ holes }) => holes.size) && "Where the log has a hole, no line is drawn and the craft waits.",
    ].filter(Boolean).join(" ");
  }

  /** Lists the columns, with those of one entity. */
  choose(entity) {
    this.entity = entity;
    for (const track of this.tracks) followEntity(track, entity);
    const columns = new Map(this.tracks.flatMap((track) => [...track.columns]));
    this.charted = new Set([...this.charted].filter((name) => columns.has(name)));
    if (entity && this.charted.size < 2 && columns.has(`${entity.list}[${entity.id}].y`)) this.charted.add(`${entity.list}[${entity.id}].y`);
    this.cells = [];
    const rowOf = ({ name, unit, control }) => {
      const toggle = element("button", { ariaPressed: this.charted.has(name) }, name, " ", element("small", {}, unit));
      toggle.onclick = () => {
        this.charted.delete(name) || (this.charted.size < MOST_CHARTS && this.charted.add(name));
        toggle.ariaPressed = this.charted.has(name);
        this.chart();
      };
      const cells = this.tracks.map(() => element("td")), row = element("tr", { className: control ? "control" : "" }, element("th", {}, toggle), ...cells);
      row.dataset.column = name;
      this.cells.push({ name, row, cells });
      return row;
    };
    this.endings = this.tracks.map(() => element("small", {}, " (ended)"));
    const heading = (words, notes = []) => element("tr", { className: "heading" }, element("th", {}, words),
      ...this.tracks.map(({ label }, n) => element("th", { className: this.tints[n] }, label, notes[n] ?? "")));
    const [controls, states] = [true, false].map((wanted) => [...columns.values()].filter(({ control }) => control === wanted).map(rowOf));
    const leads = ({ dataset: { column } }) => ["frame", "t", this.difference?.column].includes(column);
    states.sort((a, b) => leads(b) - leads(a));
    $("values").replaceChildren(heading("values", this.endings), ...states, ...(controls.length ? [heading("controls"), ...controls] : []));
    $("readings").dataset.flights = Math.min(this.tracks.length, 3);
    this.chart();
  }

  chart() {
    const names = ["ink", "quiet", "line", "ground", "wall", "zone", "goal", "flame", "bad"];
    this.colours = { ...Object.fromEntries(names.map((name) => [name, colourOf(name)])), tracks: this.tints.map(colourOf) };
    const canvases = [...this.charted].map((name) => element("canvas", { role: "img", ariaLabel: name }));
    $("charts").replaceChildren(...canvases, element("div", { id: "cursor" }));
    for (const canvas of canvases) drawChart(canvas, canvas.ariaLabel, this.tracks, this.span, this.colours);
    this.refresh();
  }

  shareOf(t) {
    return `${(100 * (t - this.span[0])) / (this.span[1] - this.span[0] || 1)}%`;
  }

  /** Pauses at a time or, to `snap`, on the frame that holds then. */
  seek(t, snap) {
    this.t = snap ? this.times[placeOf(this.times, t)] : t;
    this.playing = false;
    this.read();
    this.refresh();
    // Browsers limit how often the address may change.
    clearTimeout(this.remembering);
    this.remembering = setTimeout(() => this.remember(), 100);
  }

  /** Returns when the first flight reaches a frame. */
  timeOf(frame) {
    const reached = this.tracks.filter((track) => track.frame.at(-1) >= frame);
    return Math.min(this.span[1], ...reached.map((track) => track.t[placeOf(track.frame, frame)]));
  }

  remember() {
    const given = new URLSearchParams({ ...(this.key && { flight: this.key }), frame: this.frame });
    if (this.timeOf(this.frame) !== this.t) given.set("t", this.t); // the flights' frames are not in step
    if (location.protocol !== "about:") history.replaceState(null, "", `#${given}`);
  }

  step(by) {
    this.seek(this.times[Math.min(Math.max(placeOf(this.times, this.t) + by, 0), this.times.length - 1)]);
  }

  play(from = this.t < this.span[1] ? this.t : this.span[0], until = this.span[1]) {
    Object.assign(this, { t: from, until, playing: true, before: undefined });
    this.refresh();
  }

  playEnding() {
    $("speed").value = "0.25";
    this.play(Math.max(this.touchdown - SLOW_SECONDS, this.span[0]), Math.min(this.touchdown + SLOW_SECONDS, this.span[1]));
  }

  refresh() {
    this.due ||= requestAnimationFrame((now) => {
      this.due = 0;
      if (this.playing) {
        this.t += (Math.min(now - (this.before ?? now), 100) / 1000) * $("speed").value;
        this.before = now;
        this.t < this.until ? (this.read(), this.refresh()) : this.seek(this.until, true);
      }
      $("fit").textContent = this.diagram.canFollow ? (this.diagram.whole ? "Follow" : "Whole") : "Fit";
      this.diagram.draw(this.t, this.colours, this.entity);
    });
  }

  read() {
    const { tracks, t } = this, rows = tracks.map((track) => placeOf(track.t, t));
    this.frame = Math.max(...tracks.map((track, n) => track.frame[rows[n]]));
    $("clock").textContent = `frame ${this.frame} · ${t.toFixed(3)} s`;
    $("play").textContent = this.playing ? "Pause" : "Play";
    $("scrub").value = t;
    $("charts").style.setProperty("--cursor", this.shareOf(t));
    this.endings.forEach((note, n) => (note.hidden = t <= tracks[n].t.at(-1)));
    const together = new Set(tracks.map((track, n) => track.frame[rows[n]])).size === 1;
    for (const { name, row, cells } of this.cells) {
      const texts = tracks.map((track, n) => textOf(track.columns.get(name), rows[n]));
      cells.forEach((cell, n) => cell.textContent === texts[n] || (cell.textContent = texts[n]));
      row.classList.toggle("differs", together && new Set(texts).size > 1);
    }
  }
}

const player = $("player") && new Player();
