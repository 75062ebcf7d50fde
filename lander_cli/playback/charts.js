// A chart of one column over time. It is drawn once, and the cursor moves over it.

function drawChart(canvas, name, tracks, [start, end], colours) {
  const { pen, width, height } = penOf(canvas), columns = tracks.map((track) => track.columns.get(name));
  let [low, high] = [Infinity, -Infinity];
  for (const column of columns) {
    for (const value of column?.values ?? []) if (Number.isFinite(value)) (low = Math.min(low, value)), (high = Math.max(high, value));
  }
  if (low > high) return;
  const X = (t) => ((t - start) / (end - start || 1)) * width, Y = (value) => height - 6 - ((value - low) / (high - low) || 0) * (height - 26);
  const line = (colour, lineWidth) => (Object.assign(pen, { strokeStyle: colour, lineWidth }), pen.stroke(), pen.beginPath());
  pen.beginPath();
  if (low < 0 && high > 0) pen.moveTo(0, Y(0)), pen.lineTo(width, Y(0)), line(colours.line, 1);
  columns.forEach((column, n) => {
    // Each pixel gets the least and the greatest of its values, so that no spike is lost.
    const times = tracks[n].t, values = column?.values ?? [];
    for (let row = 0, broken = true; row < values.length; ) {
      const pixel = Math.floor(X(times[row])), first = row;
      let [least, most] = [Infinity, -Infinity];
      for (; row < values.length && Math.floor(X(times[row])) === pixel; row++) {
        if (Number.isFinite(values[row])) (least = Math.min(least, values[row])), (most = Math.max(most, values[row]));
      }
      const ends = least > most ? [] : values[first] > values[row - 1] ? [most, least] : [least, most];
      ends.forEach((value, at) => pen[broken && !at ? "moveTo" : "lineTo"](X(times[at ? row - 1 : first]), Y(value)));
      broken = !ends.length || tracks[n].holes.has(row - 1);
    }
    line(colours.tracks[n], n === columns.length - 1 ? 1.5 : 2.5);
  });
  const bound = (value) => brief(Math.abs(value) < 1e-6 * (high - low) ? 0 : value);
  const { unit, labels } = columns.findLast(Boolean);
  Object.assign(pen, { fillStyle: colours.quiet, textAlign: "right" });
  if (!labels) pen.fillText(`${low < high ? `${bound(low)} to ` : "always "}${bound(high)} ${unit}`, width - 6, 14);
  Object.assign(pen, { fillStyle: colours.ink, textAlign: "left", font: `600 ${pen.font}` });
  pen.fillText(name, 6, 14, width / 2);
}
