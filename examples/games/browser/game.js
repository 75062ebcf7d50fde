// Dusk Lander: cross the asteroid belt and set down on the lit pad.
// Up fires the engine, Left and Right turn, and R starts again. Units are pixels and seconds.

const ASTEROID_SPEED = 46;
const ASTEROIDS = 6;
const LANDING_SCORE = 1000;
const LIVES = 3;
const GRAVITY = 34, THRUST = 92, TURN = 2.2, BURN = 7;
const SAFE_SPEED = 36, SAFE_TILT = 0.22;
const SKY = ["#090824", "#231650", "#6d2a72", "#dd5c6c", "#ffc07a"];
const RIDGES = ["#a2477a", "#66306e", "#3a2059"];
const GROUND = "#150f2e", RIM = "#ffa58a", BEACON = "#5ff5e0", INK = "#fff3e6";
const FIRE = ["#ffe9a8", "#ffab4a", "#ff5d4a"], DUST = ["#f2b3a6", "#b980a6"];

const W = 960, H = 540, STEP = 12, PAD = 60, LEGS = 26, HULL = 18, TAU = 2 * Math.PI;
const canvas = document.querySelector("canvas");
const SCALE = Math.min(2, (canvas.clientWidth * devicePixelRatio) / W) || 1;
const keys = new Set();
let pen, backdrop, ground, pad, ship, asteroids, particles, lives, score, fuel;
let outcome, reason, event, timer, clock = 0, last;

const between = (low, high) => low + Math.random() * (high - low);
const pick = (choices) => choices[Math.floor(between(0, choices.length))];
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const groundAt = (x) => ground[clamp(Math.round(x / STEP), 0, W / STEP)];

function ridge(level, height) {
  const waves = [1, 2.3, 5.1, 11].map((rate) => [rate, between(0, TAU)]);
  const at = (i) => waves.reduce((y, [rate, phase]) => y + (height * (0.6 - Math.abs(Math.sin(i * rate * 0.06 + phase)))) / -rate, level);
  return Array.from({ length: W / STEP + 1 }, (_, i) => at(i));
}

function start() {
  pad = { x: STEP * Math.round(between(42, 58)), y: Math.round(between(440, 460)) };
  ground = ridge(470, 60).map((y, i) => {
    const away = clamp((Math.abs(i * STEP - pad.x) - PAD - STEP) / 90, 0, 1);
    return y * away + (pad.y + 8) * (1 - away);
  });
  asteroids = Array.from({ length: ASTEROIDS }, (_, id) => ({
    id, x: between(0, W), y: 165 + id * 27, radius: Math.round(between(13, 25)),
    drift: between(0.6, 1.4) * (id % 2 ? 1 : -1), spin: between(-0.9, 0.9),
    shape: Array.from({ length: 10 }, () => between(0.78, 1.14)),
  }));
  [particles, lives, score, fuel, outcome, reason] = [[], LIVES, 0, 100, null, null];
  launch();
  paintBackdrop();
}

function launch() {
  ship = { x: between(230, 290), y: 70, vx: 42, vy: 0, angle: 0, flame: 0, alive: true };
}

function emit(count, x, y, heading, spread, speed, life, size, colours, weight = 0) {
  for (let i = 0; i < count; i++) {
    const way = heading + between(-spread, spread), pace = speed * between(0.25, 1);
    const [vx, vy] = [Math.sin(way) * pace, -Math.cos(way) * pace];
    particles.push({ x, y, vx, vy, age: 0, life: life * between(0.6, 1), size, colour: pick(colours), weight });
  }
}

function loseLife(cause) {
  emit(24, ship.x, ship.y, 0, Math.PI, 70, 1.3, 26, FIRE);
  emit(70, ship.x, ship.y, 0, Math.PI, 240, 2.2, 2, FIRE, 70);
  [ship.alive, timer, event] = [false, 1.3, "life_lost"];
  if (--lives === 0) [outcome, reason] = ["CRASHED", cause];
}

function fly(dt) {
  const burning = keys.has("ArrowUp") && fuel > 0, push = burning ? THRUST : 0;
  ship.angle = clamp(ship.angle + (keys.has("ArrowRight") - keys.has("ArrowLeft")) * TURN * dt, -1.5, 1.5);
  const [sin, cos] = [Math.sin(ship.angle), Math.cos(ship.angle)];
  ship.vx += sin * push * dt;
  ship.vy += (GRAVITY - cos * push) * dt;
  ship.x += ship.vx * dt;
  ship.y += ship.vy * dt;
  ship.flame += (burning - ship.flame) * Math.min(1, 12 * dt);
  if (burning) {
    fuel = Math.max(0, fuel - BURN * dt);
    emit(2, ship.x - sin * 26, ship.y + cos * 26, ship.angle + Math.PI, 0.25, 210, 0.45, 1.6, FIRE);
    const below = groundAt(ship.x) - 12;
    if (below - ship.y < 105) for (const side of [-1, 1]) emit(1, ship.x, below, side * 1.42, 0.14, 230, 1.5, 16, DUST);
  }
  if (asteroids.some((rock) => Math.hypot(rock.x - ship.x, rock.y - ship.y) < rock.radius + HULL)) return loseLife("hit an asteroid");
  if (ship.x < -40 || ship.x > W + 40 || ship.y < -120) return loseLife("drifted away");
  const overPad = Math.abs(ship.x - pad.x) < PAD - 16;
  if (ship.y + LEGS < (overPad ? pad.y : groundAt(ship.x))) return;
  if (!overPad) return loseLife("missed the pad");
  if (Math.hypot(ship.vx, ship.vy) > SAFE_SPEED) return loseLife("came in too fast");
  if (Math.abs(ship.angle) > SAFE_TILT) return loseLife("tipped over");
  score += LANDING_SCORE + Math.round(fuel) * 10;
  [outcome, reason, event, timer, ship.y] = ["LANDED", "on the pad", "contact", 0, pad.y - LEGS];
}

function celebrate(dt) {
  ship.angle *= 1 - 10 * dt;
  ship.flame *= 1 - 10 * dt;
  for (const side of [-1, 1]) emit(1, pad.x + side * PAD, pad.y, side * 0.2, 0.2, 230, 1.4, 1.6, [BEACON, INK], 150);
  if (timer > 0) return;
  timer = 0.3;
  emit(70, pad.x + between(-240, 240), between(150, 250), 0, Math.PI, 150, 1.5, 2, [pick([BEACON, ...FIRE]), INK], 40);
}

function update(dt) {
  [event, timer, clock] = [null, timer - dt, clock + dt];
  for (const rock of asteroids) rock.x = ((rock.x + rock.drift * ASTEROID_SPEED * dt + W + 120) % (W + 80)) - 40;
  if (outcome === "LANDED") celebrate(dt);
  else if (ship.alive) fly(dt);
  else if (!outcome && timer <= 0) launch();
  for (const p of particles) {
    p.vx *= 1 - 1.2 * dt;
    p.vy += (p.weight - 1.2 * p.vy) * dt;
    [p.x, p.y, p.age] = [p.x + p.vx * dt, p.y + p.vy * dt, p.age + dt];
  }
  particles = particles.filter((p) => p.age < p.life && p.y < (Math.abs(p.x - pad.x) < PAD ? pad.y : groundAt(p.x)));
}

// Drawing.

function penFor(surface) {
  [surface.width, surface.height] = [Math.round(W * SCALE), Math.round(H * SCALE)];
  const context = surface.getContext("2d", { alpha: false });
  context.scale(SCALE, SCALE);
  context.lineCap = context.lineJoin = "round";
  return context;
}
function blend(gradient, colours) {
  colours.forEach((colour, i) => gradient.addColorStop(i / (colours.length - 1), colour));
  return gradient;
}
const fade = (x0, y0, x1, y1, ...colours) => blend(pen.createLinearGradient(x0, y0, x1, y1), colours);
const trace = (points) => (pen.beginPath(), points.forEach((point) => pen.lineTo(...point)));
const shape = (style, points) => (trace(points), (pen.fillStyle = style), pen.fill());
const line = (style, width, points) => (trace(points), (pen.strokeStyle = style), (pen.lineWidth = width), pen.stroke());
const box = (style, ...rectangle) => ((pen.fillStyle = style), pen.fillRect(...rectangle));
const disc = (style, x, y, r) => (pen.beginPath(), pen.arc(x, y, r, 0, TAU), (pen.fillStyle = style), pen.fill());
const glow = (colour, x, y, r) => disc(blend(pen.createRadialGradient(x, y, 0, x, y, r), [`${colour}aa`, `${colour}33`, `${colour}00`]), x, y, r);
function text(words, x, y, size, align = "left", colour = INK) {
  Object.assign(pen, { font: `bold ${size}px system-ui, sans-serif`, textAlign: align, fillStyle: colour, letterSpacing: "2px" });
  pen.fillText(words, x, y);
}

function paintBackdrop() {
  pen = penFor((backdrop = document.createElement("canvas")));
  box(fade(0, 0, 0, 410, ...SKY), 0, 0, W, H);
  for (let i = 0; i < 220; i++) {
    const y = between(0, 290);
    disc(`rgb(255 255 255 / ${between(0.2, 1) * (1 - y / 300)})`, between(0, W), y, between(0.4, 1.2));
  }
  for (const x of [20, 745]) box(fade(0, 0, 0, 410, ...SKY), x, 20, 195, 48); // no stars behind the HUD
  const rings = (from) => [[118, 9, "44"], [104, 12, "77"], [90, 5, "33"]].forEach(([r, width, alpha]) => {
    pen.beginPath();
    pen.ellipse(800, 165, r, r / 4.5, -0.32, from, from + Math.PI);
    Object.assign(pen, { strokeStyle: RIM + alpha, lineWidth: width / 2, lineCap: "butt" }).stroke();
  });
  rings(Math.PI);
  disc(fade(756, 208, 830, 128, SKY[4], SKY[3], SKY[2], SKY[1]), 800, 165, 60);
  rings(0);
  glow(SKY[4], 250, 345, 300);
  disc(fade(0, 290, 0, 380, "#fffbe6", SKY[4]), 250, 338, 46);
  const skyline = (heights) => heights.map((y, i) => [i * STEP, y]);
  const land = (style, heights) => shape(style, [...skyline(heights), [W, H], [0, H]]);
  RIDGES.forEach((colour, i) => land(fade(0, 340 + i * 34, 0, 520 + i * 70, colour, SKY[3]), ridge(368 + i * 32, 58)));
  land(fade(0, 420, 0, H, "#2a1a4a", GROUND), ground);
  line(fade(0, 0, W, 0, RIM, RIM, `${RIM}44`), 1.5, skyline(ground));
  for (let i = 0; i < 26; i++) {
    const x = between(0, W), y = groundAt(x) + between(20, 90), r = between(5, 20);
    for (const [colour, drop] of [[`${RIM}2a`, 1.2], [GROUND, 0]]) {
      pen.beginPath();
      pen.ellipse(x, y + drop, r, r / 4, 0, 0, TAU);
      Object.assign(pen, { fillStyle: colour }).fill();
    }
  }
  box(fade(0, pad.y - 90, 0, pad.y, `${BEACON}00`, `${BEACON}14`, `${BEACON}55`), pad.x - PAD, pad.y - 90, 2 * PAD, 90);
  shape("#3d3868", [[pad.x - PAD, pad.y], [pad.x + PAD, pad.y], [pad.x + PAD + 9, pad.y + 12], [pad.x - PAD - 9, pad.y + 12]]);
  box(BEACON, pad.x - PAD, pad.y, 2 * PAD, 2);
  pen = screenPen;
}

function drawAsteroid({ x, y, radius, spin, shape: bumps }) {
  const around = (angle, r) => [x + Math.cos(angle + spin * clock) * r, y + Math.sin(angle + spin * clock) * r];
  const corners = bumps.map((bump, i) => around((i * TAU) / bumps.length, bump * radius));
  shape(fade(x - radius, y + radius, x + radius / 2, y - radius / 2, SKY[4], "#96587a", "#241a45"), corners);
  for (const i of [0, 2, 4]) disc("#150f2e55", ...around(i * 1.1, radius * 0.5), radius * (0.26 - i * 0.03));
}

function drawShip() {
  pen.save();
  pen.translate(ship.x, ship.y);
  pen.rotate(ship.angle);
  if (ship.flame > 0.05) {
    const reach = Math.min(ship.flame * (46 + 7 * Math.sin(clock * 53)), groundAt(ship.x) - ship.y - 24);
    glow(FIRE[1], 0, 26, 58 * ship.flame);
    shape(fade(0, 18, 0, 24 + reach, FIRE[0], FIRE[1], `${FIRE[2]}33`), [[-5, 18], [5, 18], [8, 18 + reach / 3], [0, 24 + reach], [-8, 18 + reach / 3]]);
    shape("#ffffff", [[-4, 18], [4, 18], [0, 20 + reach / 2]]);
  }
  for (const side of [-1, 1]) {
    line("#e8dcec", 2, [[side * 14, 3], [side * 21, 12], [side * 25, 25]]);
    line("#a99cc0", 1.2, [[side * 12, 13], [side * 21, 12]]);
    line("#ffd27d", 2.4, [[side * 21, 25], [side * 29, 25]]);
  }
  shape("#595078", [[-4, 12], [4, 12], [7, 20], [-7, 20]]);
  shape(fade(-16, 0, 16, 0, "#ffe9a0", "#f0a63c", "#96502c"), [[-16, 0], [16, 0], [16, 11], [12, 14], [-12, 14], [-16, 11]]);
  for (const x of [-6, 5]) box("#5a2a2055", x, 0, 1, 14);
  line("#e8dcec", 1, [[7, -20], [11, -29]]);
  shape(fade(-14, 0, 14, 0, "#ffffff", "#d9d0ea", "#7d73a8"), [[-10, 0], [-14, -6], [-14, -14], [-7, -22], [7, -22], [14, -14], [14, -6], [10, 0]]);
  disc("#241a45", -1, -11, 6.2);
  disc(fade(-5, -15, 3, -6, "#ffffff", BEACON, "#2a6fb0"), -1, -11, 4.6);
  glow(FIRE[2], 11, -29, 6 + 3 * Math.sin(clock * 6));
  pen.restore();
}

function draw() {
  pen.drawImage(backdrop, 0, 0, W, H);
  for (let i = -3; i <= 3; i++) glow(BEACON, pad.x + i * 18, pad.y + 7, 6 + 3 * Math.sin(clock * 6 + Math.abs(i)));
  asteroids.forEach(drawAsteroid);
  for (const p of particles) {
    const left = 1 - p.age / p.life;
    pen.globalAlpha = Math.min(1, left * (p.size > 4 ? 0.7 : 1.6));
    pen.globalCompositeOperation = p.size > 4 && FIRE.includes(p.colour) ? "lighter" : "source-over";
    if (p.size > 4) glow(p.colour, p.x, p.y, p.size * (1.7 - left));
    else line(p.colour, p.size, [[p.x, p.y], [p.x - p.vx * 0.05, p.y - p.vy * 0.05]]);
  }
  Object.assign(pen, { globalAlpha: 1, globalCompositeOperation: "source-over" });
  if (ship.alive) drawShip();

  text("SCORE", 28, 34, 11, "left", RIM);
  text(String(score).padStart(5, "0"), 27, 62, 26);
  text("FUEL", 800, 34, 11, "right", RIM);
  line("#ffffff26", 7, [[814, 30], [930, 30]]);
  if (fuel) line(fuel > 25 ? BEACON : FIRE[2], 7, [[814, 30], [814 + fuel * 1.16, 30]]);
  text("LIVES", 800, 58, 11, "right", RIM);
  for (let i = 0; i < LIVES; i++) shape(i < lives ? INK : "#ffffff26", [[818, 46], [825, 60], [818, 56], [811, 60]].map(([x, y]) => [x + i * 21, y]));
  if (outcome) text(`${outcome === "LANDED" ? "TOUCHDOWN" : "GAME OVER"}  ·  R TO FLY AGAIN`, 28, 520, 12);
  else if (clock < 4) text("ARROW KEYS TO FLY", 28, 520, 12);
}

function frame(now) {
  update(Math.min((now - (last ?? now)) / 1000, 0.05));
  draw();
  last = now;
  requestAnimationFrame(frame);
}

addEventListener("keydown", ({ code, repeat }) => (code === "KeyR" && !repeat ? start() : keys.add(code)));
addEventListener("keyup", ({ code }) => keys.delete(code));
addEventListener("blur", () => keys.clear());
const screenPen = penFor(canvas);
start();
requestAnimationFrame(frame);

// All that lander needs.
window.landerState = () => ({
  x: ship.x, y: ship.y, vx: ship.vx, vy: ship.vy, angle: ship.angle,
  pad, fuel, lives, score, event, outcome, reason,
  asteroids: asteroids.map(({ id, x, y, radius }) => ({ id, x, y, radius })),
});
