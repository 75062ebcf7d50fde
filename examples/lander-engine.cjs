// Turns a game's `start` and `step` functions into a lander engine of protocol 2. Copy this file
// beside your game. It needs only Node.js, and works with both require and import.
//
//   serve({ columns: { vy: "m/s" }, controls: { throttle: [0, 1] }, start, step });
//
// start(mission) resets the game and returns row 0. step(controls) advances one frame and returns
// its row. A row has x, y and every declared column, and may have event, outcome and reason. Its t
// is the frame over sim.rate, unless it gives one. Either may be async.
// What the game logs goes to stderr.
"use strict";

const { Console } = require("node:console");
const { createInterface } = require("node:readline");

globalThis.console = new Console(process.stderr);

function serve({ start, step, columns = {}, controls }) {
  const say = (rows) => process.stdout.write(rows.join("\n") + "\n");
  let [frame, rate] = [0, 1];

  async function answer(message) {
    if (message.start) {
      [frame, rate] = [0, message.start.sim.rate];
      return [JSON.stringify({ t: 0, ...(await start(message.start)) })];
    }
    const [given, rows] = [Object.entries(message.step), []];
    for (let index = 0; index < given[0][1].length; index++) {
      const now = {};
      for (const [name, values] of given) now[name] = values[index];
      let row = step(now);
      if (row instanceof Promise) row = await row;
      rows.push(JSON.stringify(Object.assign({ t: ++frame / rate }, row)));
      if (row.outcome) break;
    }
    return rows;
  }

  say([JSON.stringify({ protocol: 2, columns, controls })]);
  (async () => {
    for await (const line of createInterface({ input: process.stdin })) {
      say(await answer(JSON.parse(line)));
    }
    process.stdout.write("", () => process.exit()); // even if the game has left a timer running
  })();
}

module.exports = { serve };
