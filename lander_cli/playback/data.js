// Reads what packing.py wrote, and looks values up in a track: one flight's frames.

const $ = (id) => document.getElementById(id);
const shelf = JSON.parse($("shelf").textContent);
const reels = new Map(shelf.reels);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function unpack(text) {
  const binary = atob(text), packed = new Uint8Array(binary.length);
  for (let at = 0; at < packed.length; at++) packed[at] = binary.charCodeAt(at);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  let offset = 4 + new DataView(bytes.buffer).getUint32(0, true);
  return JSON.parse(new TextDecoder().decode(bytes.subarray(4, offset)), (_, value) => {
    const count = value?.$doubles;
    if (count === undefined) return value;
    const doubles = new Uint8Array(8 * count);
    for (let plane = 0; plane < 8; plane++) {
      for (let at = 0; at < count; at++) doubles[8 * at + plane] = bytes[offset++];
    }
    return new Float64Array(doubles.buffer);
  });
}

/** Returns the place of the last of some rising values that is at or before this one, or 0. */
function placeOf(values, value, stride = 1) {
  let [low, high] = [0, values.length / stride - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    values[middle * stride] <= value + 1e-9 ? (low = middle) : (high = middle - 1);
  }
  return low;
}

const textOf = (column, at) => {
  const value = column?.values[at];
  return value === undefined || Number.isNaN(value) ? "" : String(column.labels ? (column.labels[value] ?? "") : value);
};
const brief = (value) => String(Number(value.toPrecision(4)));
const byName = (columns) => new Map(columns.map((column) => [column.name, column]));
const numbers = (columns, name) => (columns.get(name)?.labels ? undefined : columns.get(name)?.values);

async function loadReel(key) {
  const reel = await unpack(reels.get(key));
  for (const track of reel.tracks) {
    track.own = track.columns = byName(track.columns);
    track.holes = new Set(track.holes);
    for (const name of ["t", "frame", "x", "y"]) track[name] = numbers(track.own, name);
    for (const crowd of track.crowds) {
      const columns = byName(crowd.columns);
      [crowd.x, crowd.y, crowd.radius] = crowd.rings ?? [numbers(columns, "x"), numbers(columns, "y"), numbers(columns, "radius") ?? numbers(columns, "r")];
    }
    track.shapes = await unpack(shelf.scenes[track.scene]);
  }
  return reel;
}

/** Adds the fields of one entity to a track's columns, as `rocks[7].y`. */
function followEntity(track, chosen) {
  track.columns = new Map(track.own);
  const crowd = track.crowds.find(({ name }) => name === chosen?.list);
  if (!crowd) return;
  const id = crowd.ids.labels ? crowd.ids.labels.indexOf(chosen.id) : Number(chosen.id);
  const places = Array.from(track.t, (_, row) => {
    const found = crowd.ids.values.subarray(crowd.starts[row], crowd.starts[row + 1]).indexOf(id);
    return found < 0 ? -1 : crowd.starts[row] + found;
  });
  for (const column of crowd.columns) {
    const name = `${crowd.name}[${chosen.id}].${column.name}`;
    track.columns.set(name, { ...column, name, values: Float64Array.from(places, (at) => column.values[at] ?? NaN) });
  }
}

/** Sizes a canvas to its box, and returns a cleared pen that draws in CSS pixels. */
function penOf(canvas) {
  const [width, height, ratio] = [canvas.clientWidth, canvas.clientHeight, devicePixelRatio];
  if (canvas.width !== Math.round(width * ratio)) canvas.width = Math.round(width * ratio);
  if (canvas.height !== Math.round(height * ratio)) canvas.height = Math.round(height * ratio);
  const pen = canvas.getContext("2d");
  pen.setTransform(ratio, 0, 0, ratio, 0, 0);
  pen.clearRect(0, 0, width, height);
  Object.assign(pen, { font: "12px system-ui, sans-serif", lineJoin: "round", lineCap: "round", globalAlpha: 1 });
  return { pen, width, height };
}

const colourOf = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
