const sinceJvmStart = { title: "time since the JVM started (s)" };

const jvmName = (process) => `p${process} ${baseName(table("processes")[process].input)}`;

// A JVM's name in the legend shows it alone, or all again.
function seriesByJvm(rows, style, pointsOf) {
  const isAlone = state.process >= 0;
  return [...groupBy(rows, (row) => row.process)]
    .filter(([process]) => !isAlone || process === state.process)
    .map(([process, own]) => ({
      name: jvmName(process),
      href: addressWith({ process: isAlone ? -1 : process }),
      color: color(process),
      style,
      points: own.flatMap(pointsOf).filter((point) => !point.includes(null)).sort((a, b) => a[0] - b[0]),
    }))
    .filter((series) => series.points.length > 0);
}

const isolationHint = () => (state.process < 0 ? "; choose a JVM to see it alone" : "; choose it to see all");

pictures.set("pauses", (pauses) => plot("Pauses", `a dot for each${cutNote("pauses")}${isolationHint()}`, {
  x: sinceJvmStart,
  y: { title: "pause (ms)" },
  series: seriesByJvm(pauses, "dots", (row) => [[row.end_s, row.duration_ms]]),
}));

pictures.set("cycles", (cycles) => {
  const mebibytes = (bytes) => (bytes === null ? null : bytes / 2 ** 20);
  return plot("Heap in use", `before and after each collection${cutNote("cycles")}${isolationHint()}`, {
    x: sinceJvmStart,
    y: { title: "heap (MiB)" },
    series: seriesByJvm(cycles.filter((row) => row.start_s !== null), "line", (row) => [
      [row.start_s, mebibytes(row.before)], [row.start_s + row.duration_ms / 1000, mebibytes(row.after)],
    ]),
  });
});

pictures.set("mmu", (windows) =>
  plot("Minimum mutator utilisation", `the least share of any window that the application had${isolationHint()}`, {
    x: { title: "window (ms)", base: 2 },
    y: { title: "utilisation (%)", most: 100 },
    series: seriesByJvm(windows, "line", (row) => [[row.window_ms, row.percent]]),
  }));

pictures.set("g1_liveness", (types) => {
  const markings = groupBy(types.filter((row) => row.type === "OLD"), (row) => row.process);
  const latest = [...markings.values()].map((rows) => rows.at(-1));
  return bars("G1 liveness", "old regions, after each JVM's last marking", Array.from({ length: 10 }, (_, i) => ({
    name: `${10 * i} to ${10 * i + 9 + (i === 9)}% live`, value: sum(latest.map((row) => row[`live_${10 * i}`])),
  })));
});
