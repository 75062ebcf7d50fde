// Draws the ground, the craft, the entities and the paths at one time, and lets the view be moved.

const PATH_POINTS = 800, FINE_ROWS = 120;

class Diagram {
  constructor(canvas, changed, picked) {
    Object.assign(this, { canvas, changed, pointers: new Map() });
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), event.offsetX, event.offsetY);
    }, { passive: false });
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
      this.dragged = this.pointers.size > 1 ? Infinity : 0;
    };
    canvas.onpointermove = (event) => this.pointers.has(event.pointerId) && this.drag(event);
    canvas.onpointerup = canvas.onpointercancel = (event) => {
      const tapped = this.pointers.delete(event.pointerId) && this.dragged < 5 && event.type === "pointerup";
      if (tapped) picked(this.entityAt(event.offsetX, event.offsetY));
    };
  }

  show(tracks) {
    const main = tracks.at(-1);
    Object.assign(this, { tracks, main, sign: main.down ? 1 : -1 });
    this.canFollow = ["lander", "rover"].includes(main.craft.form);
    this.ground = main.shapes.find(([form]) => form === "ground")?.[2];
    const box = (this.box = [Infinity, Infinity, -Infinity, -Infinity]);
    for (const track of tracks) track.x?.forEach((x, row) => grow(box, x, track.y[row]));
    for (const track of this.ground && main.x ? tracks : []) grow(box, track.x.at(-1), this.groundAt(track.x.at(-1)));
    for (const [form, , rows] of main.shapes) {
      if (form === "frame") grow(box, rows[0], rows[1]), grow(box, rows[2], main.crowds[0].y.reduce((a, b) => Math.max(a, b), rows[1]) * 1.2);
      for (let at = 0; form === "rings" && at < rows.length; at += 3) grow(box, rows[at], rows[at + 1], rows[at + 2]);
    }
    // Entities widen a game's view, but one that is far away does not shrink the craft to nothing.
    const reach = 1.5 * Math.max(box[2] - box[0], box[3] - box[1]) || Infinity, [left, low, right, high] = box;
    const isNear = (x, y) => x > left - reach && x < right + reach && y > low - reach && y < high + reach;
    for (const { x, y } of this.canFollow || !main.x ? [] : main.crowds) {
      x?.forEach((_, at) => y && isNear(x[at], y[at]) && grow(box, x[at], y[at]));
    }
    for (const [, xs, ys] of main.x ? placesIn(main) : []) xs.forEach((x, row) => isNear(x, ys[row]) && grow(box, x, ys[row]));
    if (main.craft.form === "paddle") grow(box, box[0], main.craft.y);
    this.extent = Math.max(box[2] - box[0], box[3] - box[1]);
    this.fit(!this.canFollow);
  }

  fit(whole) {
    Object.assign(this, { whole: whole || !this.canFollow, zoom: 1, pan: [0, 0] });
    this.changed();
  }

  zoomBy(factor, x = this.width / 2, y = this.height / 2) {
    const before = this.zoom;
    this.zoom = Math.min(Math.max(before * factor, 1e-3), 1e6);
    const share = (1 - before / this.zoom) / this.scale;
    this.pan = [this.pan[0] + (x - this.width / 2) * share, this.pan[1] + (y - this.height / 2) * share * this.sign];
    this.scale *= this.zoom / before;
    this.changed();
  }

  drag({ pointerId, offsetX: x, offsetY: y }) {
    const [fromX, fromY] = this.pointers.get(pointerId), count = this.pointers.size;
    this.pointers.set(pointerId, [x, y]);
    this.dragged += Math.hypot(x - fromX, y - fromY);
    this.pan = [this.pan[0] - (x - fromX) / count / this.scale, this.pan[1] - ((y - fromY) / count / this.scale) * this.sign];
    const other = [...this.pointers].find(([id]) => id !== pointerId)?.[1];
    if (!other) return this.changed();
    const [now, before] = [Math.hypot(x - other[0], y - other[1]), Math.hypot(fromX - other[0], fromY - other[1])];
    this.zoomBy(now / before || 1, (x + other[0]) / 2, (y + other[1]) / 2);
  }

  entityAt(x, y) {
    const gap = (mark) => Math.hypot(mark.x - x, mark.y - y) - mark.radius;
    const nearest = this.marks.reduce((best, mark) => (!best || gap(mark) < gap(best) ? mark : best), null);
    return nearest && gap(nearest) < 16 ? { list: nearest.crowd.name, id: textOf(nearest.crowd.ids, nearest.at) } : null;
  }

  groundAt(x, rows = this.ground) {
    const at = 2 * Math.min(placeOf(rows, x, 2), rows.length / 2 - 2);
    const share = Math.min(Math.max((x - rows[at]) / (rows[at + 2] - rows[at]) || 0, 0), 1);
    return rows[at + 1] + share * (rows[at + 3] - rows[at + 1]);
  }

  /** Whether a game put something elsewhere between two frames, as for a new life, or a log has a hole there. */
  jumps({ x, y, holes }, a, b) {
    for (let row = a; holes?.size && row < b; row++) if (holes.has(row)) return true;
    return !this.canFollow && Math.hypot(x[b] - x[a], y[b] - y[a]) > this.extent / 5;
  }

  poseOf(track, t) {
    const row = placeOf(track.t, t), next = Math.min(row + 1, track.t.length - 1);
    const share = Math.max((t - track.t[row]) / (track.t[next] - track.t[row] || Infinity), 0);
    if (!track.x) return { row, next, share };
    const own = this.jumps(track, row, next) ? 0 : share, at = (values) => values[row] + own * (values[next] - values[row]);
    const turned = track.turn ? ((((track.turn[next] - track.turn[row]) % 360) + 540) % 360) - 180 : 0;
    return { row, next, share, x: at(track.x), y: at(track.y), angle: (((track.turn?.[row] + own * turned) || 0) * Math.PI) / 180 };
  }

  aim(poses) {
    let box = this.box;
    const size = Math.max(this.main.craft.width ?? 0, this.main.craft.height ?? 0) || this.extent / 100;
    if (!this.whole) {
      box = [Infinity, Infinity, -Infinity, -Infinity];
      for (const { x, y } of poses) grow(box, x, y, (this.ground ? 2 : 7) * size), this.ground && grow(box, x, this.groundAt(x), size);
    }
    const [across, up] = [box[2] - box[0], box[3] - box[1]].map((span) => Math.max(span, this.whole && this.main.x ? 4 * size : 0) || 1);
    this.scale = this.zoom * 0.86 * Math.min(this.width / across, this.height / up);
    this.centre = [(box[0] + box[2]) / 2 + this.pan[0], (box[1] + box[3]) / 2 + this.pan[1]];
  }

  draw(t, colours, chosen) {
    Object.assign(this, penOf(this.canvas), { marks: [] });
    const poses = this.tracks.map((track) => this.poseOf(track, t));
    this.aim(poses);
    this.X = (x) => this.width / 2 + (x - this.centre[0]) * this.scale;
    this.Y = (y) => this.height / 2 + (y - this.centre[1]) * this.scale * this.sign;
    for (const shape of this.main.shapes) this.shape(shape, colours);
    // Where another flight had other scenery, that is an outline in its colour.
    this.tracks.forEach((track, n) => track.scene === this.main.scene || track.shapes.forEach((shape) => this.shape(shape, colours, colours.tracks[n])));
    for (const part of [this.path, this.places, this.crowds, this.craft]) {
      this.tracks.forEach((track, n) => {
        Object.assign(this.pen, { strokeStyle: colours.tracks[n], fillStyle: colours.tracks[n], lineWidth: 1.5, globalAlpha: 1 });
        part.call(this, track, poses[n], colours, chosen);
      });
    }
    this.ruler(colours);
  }

  shape([form, role, rows], colours, outline) {
    const { pen, X, Y, scale } = this, stride = { ground: 2, discs: 3, rings: 3, strips: 5 }[form] ?? 4;
    if (outline && role === "zone") return;
    Object.assign(pen, { fillStyle: colours[role], strokeStyle: outline ?? colours[role === "ground" ? "wall" : role] });
    pen.lineWidth = !outline && role === "goal" && form === "lines" ? 4 : 1.25;
    pen.beginPath();
    if (form === "ground") {
      let [left, right] = [-1, 1].map((side) => this.centre[0] + (side * (this.width / 2 + 4)) / scale), floor = this.height + 4;
      const walls = this.main.shapes.find(([each]) => each === "frame")?.[2];
      if (walls) [left, right, floor] = [Math.max(left, walls[0]), Math.min(right, walls[2]), Y(walls[1])];
      pen.moveTo(X(left), floor), pen.lineTo(X(left), Y(this.groundAt(left, rows)));
      for (let at = 2 * placeOf(rows, left, 2), drawn = X(left); at < rows.length && rows[at] < right; at += 2) {
        const shows = X(rows[at]) > drawn + 1 || Math.abs(rows[at + 1] - rows[at - 1]) * scale > 2;
        if (shows && rows[at] > left) pen.lineTo((drawn = X(rows[at])), Y(rows[at + 1]));
      }
      pen.lineTo(X(right), Y(this.groundAt(right, rows))), pen.lineTo(X(right), floor);
    }
    for (let at = 0; form !== "ground" && at < rows.length; at += stride) {
      const [x, y, a, b] = [X(rows[at]), Y(rows[at + 1]), rows[at + 2], rows[at + 3]];
      if (stride === 3) pen.moveTo(x + a * scale, y), pen.arc(x, y, a * scale, 0, 7);
      else if (form === "boxes" || form === "frame") pen.rect(x, y, X(a) - x, Y(b) - y);
      else pen.moveTo(x, y), pen.lineTo(X(a), Y(b));
      if (form === "rings" && !outline) pen.fillText(at / 3 + 1, x + a * scale * 0.8 + 2, y - a * scale * 0.8 - 2);
      if (form === "strips") (pen.lineWidth = 2 * rows[at + 4] * scale), pen.stroke(), pen.beginPath();
    }
    if (!outline && ["ground", "discs", "boxes"].includes(form)) pen.fill();
    pen.stroke();
  }

  path(track, pose) {
    if (!track.x) return;
    const { pen, X, Y } = this, last = track.t.length - 1, stride = Math.ceil(last / PATH_POINTS) || 1;
    const trace = (from, to) => {
      for (let row = from, before = from; before < to; before = row) {
        const near = Math.abs(row - pose.row) < FINE_ROWS + stride;
        row = Math.min(near ? row + 1 : row + stride - (row % stride), to);
        pen[this.jumps(track, before, row) ? "moveTo" : "lineTo"](X(track.x[row]), Y(track.y[row]));
      }
    };
    pen.beginPath(), pen.moveTo(X(track.x[0]), Y(track.y[0])), trace(0, pose.row), pen.lineTo(X(pose.x), Y(pose.y));
    (pen.globalAlpha = 0.75), pen.stroke();
    pen.beginPath(), pen.moveTo(X(pose.x), Y(pose.y)), trace(pose.row, last);
    (pen.globalAlpha = 0.2), pen.stroke();
  }

  /** Marks each object of a game's state that has a place, such as `pad.x` and `pad.y`. */
  places(track, { row }, colours) {
    const { pen } = this;
    for (const [name, xs, ys] of placesIn(track)) {
      const [x, y] = [this.X(xs[row]), this.Y(ys[row])];
      pen.beginPath(), pen.moveTo(x - 6, y), pen.lineTo(x + 6, y), pen.moveTo(x, y - 6), pen.lineTo(x, y + 6), pen.stroke();
      if (track === this.main) pen.save(), (pen.fillStyle = colours.quiet), pen.fillText(name, x + 9, y + 4), pen.restore();
    }
  }

  crowds(track, { row, next, share }, colours, chosen) {
    const { pen } = this, tint = pen.fillStyle;
    for (const crowd of track.crowds.filter(({ x, y }) => x && y)) {
      const [first, stop, count] = [crowd.starts[row], crowd.starts[row + 1], crowd.starts[row + 1] - crowd.starts[row]];
      let picked;
      pen.beginPath();
      for (let at = first; at < stop; at++) {
        let later = at - first + crowd.starts[next];
        if (later >= crowd.starts[next + 1] || crowd.ids.values[later] !== crowd.ids.values[at] || this.jumps(crowd, at, later)) later = at;
        const [x, y] = [this.X(crowd.x[at] + share * (crowd.x[later] - crowd.x[at])), this.Y(crowd.y[at] + share * (crowd.y[later] - crowd.y[at]))];
        const radius = Math.max(crowd.radius?.[at] * this.scale || 0, count > 300 ? 1 : 3), mark = { x, y, radius, crowd, at };
        if (x + radius < 0 || y + radius < 0 || x - radius > this.width || y - radius > this.height) continue;
        radius < 2 ? pen.rect(x - radius, y - radius, 2 * radius, 2 * radius) : (pen.moveTo(x + radius, y), pen.arc(x, y, radius, 0, 7));
        this.marks.push(mark);
        if (chosen?.list === crowd.name && textOf(crowd.ids, at) === chosen.id) picked = mark;
      }
      Object.assign(pen, { fillStyle: tint, globalAlpha: count > 2000 ? 0.6 : 0.16 }), pen.fill();
      (pen.globalAlpha = 0.8), count > 2000 || pen.stroke();
      if (!picked) continue;
      pen.beginPath(), pen.arc(picked.x, picked.y, picked.radius, 0, 7), pen.fill();
      Object.assign(pen, { fillStyle: colours.ink, globalAlpha: 1 });
      if (track === this.main) pen.fillText(`${chosen.list}[${chosen.id}]`, picked.x + picked.radius + 4, picked.y - 4);
    }
  }

  craft(track, pose, colours) {
    const { pen } = this, { form, width, height } = track.craft, ended = pose.row === track.t.length - 1;
    const outline = (...points) => (pen.beginPath(), points.forEach((point) => pen.lineTo(...point)));
    if (form === "paddle") {
      const xs = track.own.get("paddle_x").values, x = xs[pose.row] + pose.share * (xs[pose.next] - xs[pose.row]);
      outline(...[-0.5, 0.5].map((side) => [this.X(x + side * width), this.Y(track.craft.y)]));
      (pen.lineWidth = 5), pen.stroke();
    }
    if (!track.x) return;
    // Half of its width and of its height. It is never too small to see.
    const larger = Math.max(1, 14 / (Math.max(width, height) * this.scale));
    const [w, h] = [width, height].map((side) => (side * this.scale * larger) / 2 || 7);
    pen.save(), pen.translate(this.X(pose.x), this.Y(pose.y)), pen.rotate(pose.angle);
    const throttle = form === "lander" && !ended ? Math.min(track.own.get("throttle")?.values[pose.row], 1) : 0;
    if (throttle > 0 && track.own.get("accel")?.values[pose.row] !== 0) {
      outline([-0.3 * w, 0.45 * h], [0, (0.6 + 2.4 * throttle) * h], [0.3 * w, 0.45 * h]);
      pen.save(), Object.assign(pen, { fillStyle: colours.flame, globalAlpha: 0.7 }), pen.fill(), pen.restore();
    }
    if (form === "lander") outline([-0.7 * w, 0.35 * h], [-0.7 * w, -0.4 * h], [-0.3 * w, -h], [0.3 * w, -h], [0.7 * w, -0.4 * h], [0.7 * w, 0.35 * h]);
    else if (form === "rover") outline([0, -h], [0.7 * w, 0.7 * h], [0, 0.35 * h], [-0.7 * w, 0.7 * h]);
    else outline([0, -h], [w, 0], [0, h], [-w, 0]);
    pen.closePath(), (pen.globalAlpha = track === this.main ? 0.75 : 0.3), pen.fill(), (pen.globalAlpha = 1), (pen.lineWidth = 2), pen.stroke();
    for (const side of form === "lander" ? [-1, 1] : []) outline([side * 0.5 * w, 0.35 * h], [side * w, h], [side * 0.75 * w, h]), pen.stroke();
    if (ended && track.crashed) {
      const reach = 1.25 * Math.hypot(w, h);
      pen.beginPath(), (pen.strokeStyle = colours.bad);
      for (let ray = 0; ray < 12; ray++) {
        const [x, y] = [Math.sin((ray * Math.PI) / 6), Math.cos((ray * Math.PI) / 6)];
        pen.moveTo(x * reach, y * reach), pen.lineTo(x * (reach + 7), y * (reach + 7));
      }
      pen.stroke();
    }
    pen.restore();
  }

  ruler(colours) {
    const { pen } = this, most = 110 / this.scale, power = 10 ** Math.floor(Math.log10(most));
    const length = power * [5, 2, 1].find((digit) => digit * power <= most * 1.0001), y = this.height - 10;
    Object.assign(pen, { strokeStyle: colours.ink, fillStyle: colours.ink, globalAlpha: 0.7, lineWidth: 1 });
    pen.beginPath();
    for (const [x, up] of [[0, 4], [0, 0], [length, 0], [length, 4]]) pen.lineTo(10 + x * this.scale, y - up);
    pen.stroke(), pen.fillText(`${brief(length)} ${this.main.own.get("x")?.unit ?? "m"}`, 15, y - 5);
  }
}

function placesIn(track) {
  if (track.places) return track.places;
  const numbers = (name) => (track.own.get(name)?.labels ? undefined : track.own.get(name)?.values);
  const names = [...track.own.keys()].filter((name) => name.endsWith(".x")).map((name) => name.slice(0, -2));
  // These name a motion or a size.
  const placed = names.filter((name) => !/(^|[._])(v|vel|velocity|speed|acc|accel|acceleration|gravity|wind|force|thrust|dir|direction|size|scale)$/i.test(name));
  return (track.places = placed.map((name) => [name, numbers(`${name}.x`), numbers(`${name}.y`)]).filter(([, xs, ys]) => xs && ys));
}

function grow(box, x, y, margin = 0) {
  if (Number.isNaN(x + y)) return;
  [box[0], box[1]] = [Math.min(box[0], x - margin), Math.min(box[1], y - margin)];
  [box[2], box[3]] = [Math.max(box[2], x + margin), Math.max(box[3], y + margin)];
}
