// lander's simple physics as an engine: `lander run hop --engine "node examples/engine.js"`.
// Run it as `node engine.js 0.02` to add drag.
"use strict";

const { serve } = require("./lander-engine.cjs");
const { launch } = require("./physics.js");

let flight;

serve({
  columns: { vx: "m/s", vy: "m/s", angle: "°", altitude: "m", fuel: "", accel: "m/s²" },
  controls: { throttle: [0, 1], turn: [-1, 1] },
  start(mission) {
    flight = launch(mission, Number(process.argv[2] ?? 0));
    return flight.row();
  },
  step(controls) {
    const touched = flight.advance(controls);
    const now = flight.row();
    if (!touched) return flight.outside() ? { ...now, outcome: "OUT_OF_BOUNDS" } : now;
    return { ...now, event: "contact", outcome: flight.landed() ? "LANDED" : "CRASHED" };
  },
});
