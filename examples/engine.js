// An engine of protocol 1: `lander verify FLIGHT --engine "node examples/engine.js" --atol 1e-6`.
// It reads one request, and prints one frame a line. Run it as `node engine.js 0.02` to add drag.
"use strict";

const { launch } = require("./physics.js");

const request = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
if (request.protocol !== 1) throw new Error(`unknown protocol ${request.protocol}`);
const { throttle, turn } = request.controls;
const flight = launch(request.mission, Number(process.argv[2] ?? 0));

const rows = [{ ...flight.row(), state: flight.state() }];
for (let frame = 0; frame < request.last_frame; frame++) {
  const at = Math.min(frame, throttle.length - 1); // the last controls hold
  const touched = flight.advance({ throttle: throttle[at], turn: turn[at] });
  // It calls any contact a landing, and leaves the verdict to the mission's limits.
  rows.push({ ...flight.row(), state: touched ? "LANDED" : flight.state() });
  if (touched || flight.outside()) break;
}
console.log(rows.map((row) => JSON.stringify(row)).join("\n"));
