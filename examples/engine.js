// lander's simple physics as an engine: `lander run hop --engine "node examples/engine.js"`.
// Run it as `node engine.js 0.02` to add drag.
"use strict";

const { serve } = require("./lander-engine.cjs");
const { launch } = require("./physics.js");

let flight, limits;

serve({
  columns: { vx: "m/s", vy: "m/s", angle: "°", altitude: "m", fuel: "", accel: "m/s²" },
  controls: { throttle: [0, 1], turn: [-1, 1] },
  start(mission) {
    [flight, limits] = [launch(mission, Number(process.argv[2] ?? 0)), mission.limits];
    return flight.row();
  },
  step(controls) {
    const touched = flight.advance(controls);
    const now = flight.row();
    if (!touched) return flight.outside() ? { ...now, outcome: "OUT_OF_BOUNDS" } : now;
    const soft =
      Math.abs(now.vy) < limits.max_vertical_speed &&
      Math.abs(now.vx) < limits.max_horizontal_speed &&
      Math.abs(now.angle) < limits.max_tilt;
    return { ...now, event: "contact", outcome: soft ? "LANDED" : "CRASHED" };
  },
});
