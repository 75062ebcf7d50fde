// lander's simple physics in JavaScript, which engine.js serves to lander.
//
// It shares no code with lander, and uses Math.sin and its own search for contact, so it agrees
// to within --atol 1e-6 rather than to the bit.
"use strict";

// Starts a flight. `drag` is per second.
exports.launch = function (mission, drag) {
  if (mission.kind !== "lander") throw new Error("this engine flies only landers");
  const { sim, physics, rocket, craft, start, terrain } = mission;
  const { points } = terrain;
  const h = 1 / (sim.rate * sim.substeps);
  const [halfWidth, halfHeight] = [craft.width / 2, craft.height / 2];
  const radius = Math.hypot(halfWidth, halfHeight);

  const radians = (degrees) => (degrees * Math.PI) / 180;
  const wrap = (angle) => angle - 360 * Math.ceil((angle - 180) / 360);
  const between = (a, b, share) => a + (b - a) * share;

  // The index of the first point to the right of x.
  function after(x) {
    let [low, high] = [0, points.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (points[middle][0] <= x) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  function ground(x) {
    const next = after(x);
    if (next === 0 || next === points.length) return points.at(next ? -1 : 0)[1];
    const [[xa, ya], [xb, yb]] = [points[next - 1], points[next]];
    return between(ya, yb, (x - xa) / (xb - xa));
  }

  function highest(left, right) {
    let top = Math.max(ground(left), ground(right));
    for (let at = after(left); at < points.length && points[at][0] < right; at++) {
      top = Math.max(top, points[at][1]);
    }
    return top;
  }

  // The two feet, then the two top corners.
  function corners({ x, y, angle }) {
    const [sin, cos] = [Math.sin(radians(angle)), Math.cos(radians(angle))];
    return [[-1, -1], [1, -1], [1, 1], [-1, 1]].map(([right, up]) => [
      x + right * halfWidth * cos + up * halfHeight * sin,
      y + up * halfHeight * cos - right * halfWidth * sin,
    ]);
  }

  const altitude = (pose) => Math.min(...corners(pose).slice(0, 2).map(([x, y]) => y - ground(x)));

  // How far the box is sunk: a corner under the ground, or a vertex above a downward-facing edge.
  function depth(pose) {
    const box = corners(pose);
    let deepest = Math.max(...box.map(([x, y]) => ground(x) - y));
    box.forEach(([xa, ya], index) => {
      const [xb, yb] = box[(index + 1) % 4];
      for (const [x, y] of points.slice(after(xa), after(xb))) {
        deepest = Math.max(deepest, y - between(ya, yb, (x - xa) / (xb - xa)));
      }
    });
    return deepest;
  }

  // The share of a step that passes before contact, or null. It looks every centimetre.
  function contact(poseAt) {
    const [from, to] = [poseAt(0), poseAt(1)];
    const top = highest(Math.min(from.x, to.x) - radius, Math.max(from.x, to.x) + radius);
    if (Math.min(from.y, to.y) - radius > top) return null;
    const sunk = (share) => depth(poseAt(share)) > 1e-11;
    const swept = radius * radians(Math.abs(to.angle - from.angle));
    const looks = Math.ceil((Math.hypot(to.x - from.x, to.y - from.y) + swept) / 0.01) + 1;
    for (let look = 1; look <= looks; look++) {
      let [low, high] = [(look - 1) / looks, look / looks];
      if (!sunk(high)) continue;
      for (let round = 0; round < 60; round++) {
        if (sunk((low + high) / 2)) high = (low + high) / 2;
        else low = (low + high) / 2;
      }
      return low;
    }
    return null;
  }

  const { x, y, vx, vy, angle, fuel } = start;
  const now = { t: 0, x, y, vx, vy, angle: wrap(angle), fuel, accel: 0, state: "READY" };
  const history = []; // the controls of each frame so far
  let level = 0;
  let locked = start.on_ground; // until then, turning has no effect
  if (start.on_ground) {
    Object.assign(now, { y: 0, vx: 0, vy: 0, angle: 0 });
    now.y = depth(now);
  }

  // What reaches the craft on this frame, once any faults have had their way.
  function drive(frame) {
    const faults = mission.faults ?? {};
    const frameAt = (t) => Math.floor(t * sim.rate + 0.5 + 1e-6);
    const during = (at, lasting) =>
      at != null && frame >= frameAt(at) && (lasting == null || frame < frameAt(at + lasting));
    const sent = frame - frameAt(faults.control_delay ?? 0);
    const { throttle, turn } = history[sent] ?? { throttle: 0, turn: 0 };
    const stuck = faults.stuck_turn != null && during(faults.stuck_turn_at, faults.stuck_turn_for);
    const out = during(faults.engine_out_at, faults.engine_out_for);
    return {
      throttle,
      turn: stuck ? faults.stuck_turn : turn,
      health: out ? 0 : during(faults.thrust_loss_at) ? 1 - faults.thrust_loss : 1,
      leak: during(faults.fuel_leak_at) ? faults.fuel_leak : 0,
    };
  }

  function burn({ throttle, health, leak }) {
    const most = (physics.throttle_rate ?? Infinity) * h;
    level = Math.min(Math.max(throttle, level - most), level + most);
    let push = level * physics.max_accel * health;
    let wanted = push * physics.fuel_per_dv * h;
    if (rocket) {
      push = (level > 0 ? Math.max(level, rocket.min_throttle) : 0) * rocket.max_thrust * health;
      wanted = (push / rocket.exhaust_speed) * h;
    }
    const burnt = Math.min(wanted, now.fuel);
    if (now.fuel <= 0) push = 0;
    else if (burnt < wanted) push *= burnt / wanted;
    now.accel = rocket ? push / (rocket.dry_mass + now.fuel - burnt / 2) : push;
    now.fuel = Math.max(now.fuel - burnt - leak * h, 0);
  }

  // One substep. Returns the share of it that passed before contact, or null.
  function step(driven) {
    const { turn } = driven;
    burn(driven);
    if (now.state === "READY" && locked && now.accel <= physics.gravity) return null;
    now.state = now.fuel > 0 ? "FLYING" : "OUT_OF_FUEL";

    const from = { ...now };
    const to = { angle: from.angle + (locked ? 0 : turn * physics.turn_rate * h) };
    to.vx = from.vx + (now.accel * Math.sin(radians(to.angle)) - drag * from.vx) * h;
    to.vy = from.vy + (now.accel * Math.cos(radians(to.angle)) - physics.gravity - drag * from.vy) * h;
    const trapezoid = sim.integrator === "trapezoid";
    to.x = from.x + (trapezoid ? (from.vx + to.vx) / 2 : to.vx) * h;
    to.y = from.y + (trapezoid ? (from.vy + to.vy) / 2 : to.vy) * h;

    const blend = (name, share) => between(from[name], to[name], share);
    const poseAt = (at) => ({ x: blend("x", at), y: blend("y", at), angle: blend("angle", at) });
    const share = contact(poseAt);
    Object.assign(now, share === null ? to : poseAt(share));
    if (share !== null) for (const v of ["vx", "vy"]) now[v] = blend(v, trapezoid ? share : 1);
    now.angle = wrap(now.angle);
    locked &&= altitude(now) <= halfWidth;
    return share;
  }

  // One frame. Returns whether the craft has touched the ground.
  function advance(controls) {
    const frame = history.push(controls) - 1;
    const driven = drive(frame);
    for (let substep = 0; substep < sim.substeps; substep++) {
      const share = step(driven);
      if (share !== null) {
        now.t = (frame + (substep + share) / sim.substeps) / sim.rate;
        return true;
      }
    }
    now.t = (frame + 1) / sim.rate;
    return false;
  }

  function row() {
    const { t, x, y, vx, vy, angle, fuel, accel } = now;
    return { t, x, y, vx, vy, angle, altitude: altitude(now), fuel, accel };
  }

  // The steepest segment that the craft touches, and whether more than its feet have struck.
  function touching() {
    const [box, near] = [corners(now), 1e-7];
    const [sin, cos] = [Math.sin(radians(now.angle)), Math.cos(radians(now.angle))];
    let [slope, hull] = [0, false];
    for (let at = 1; at < points.length; at++) {
      const [[xa, ya], [xb, yb]] = [points[at - 1], points[at]];
      const touch = (isHull) => {
        slope = Math.max(slope, Math.abs(Math.atan2(yb - ya, xb - xa)) / radians(1));
        hull ||= isHull;
      };
      box.forEach(([x, y], corner) => {
        const along = ((x - xa) * (xb - xa) + (y - ya) * (yb - ya)) / Math.hypot(xb - xa, yb - ya) ** 2;
        const share = Math.min(Math.max(along, 0), 1);
        const gap = Math.hypot(x - between(xa, xb, share), y - between(ya, yb, share));
        if (gap <= near) touch(corner >= 2 && halfHeight > 0);
      });
      for (const [x, y] of [[xa, ya], [xb, yb]]) {
        const across = Math.abs((x - now.x) * cos - (y - now.y) * sin);
        const up = (x - now.x) * sin + (y - now.y) * cos + halfHeight;
        if (across > halfWidth + near || up < -near || up > 2 * halfHeight + near) continue;
        const highCentred = across < halfWidth - near && altitude(now) > halfHeight / 2 + near;
        touch(up > near || highCentred);
      }
    }
    return { slope, hull: hull || slope > 45 + 1e-9 };
  }

  // Whether a contact is a landing.
  function landed() {
    const { limits } = mission;
    const { slope, hull } = touching();
    const feet = corners(now).slice(0, 2);
    const pads = terrain.target == null ? terrain.pads : [terrain.pads[terrain.target]];
    const onPad = pads.some(([left, right]) => feet.every(([x]) => left <= x && x <= right));
    return (
      !hull &&
      Math.abs(now.vy) < limits.max_vertical_speed &&
      Math.abs(now.vx) < limits.max_horizontal_speed &&
      Math.abs(now.angle) < limits.max_tilt &&
      slope < (limits.max_slope ?? Infinity) &&
      now.fuel >= (limits.min_fuel ?? 0) &&
      (onPad || !limits.require_pad)
    );
  }

  const outside = () => now.x < points[0][0] || now.x > points.at(-1)[0];
  return { advance, row, landed, outside };
};
