const sinceJvmStart = { title: "time since the JVM started (s)" };

function seriesByJvm(rows, pointsOf) {
  return [...groupBy(rows, (row) => row.process)]
    .map(([process, own]) => ({
      name: processName(process),
      points: own.flatMap(pointsOf).filter((point) => !point.includes(null)),
    }))
    .filter((series) => series.points.length > 0);
}

pictures.set("pauses", (pauses) => {
  addPlot("Pauses", `a dot for each pause, a colour for each JVM${cutNote("pauses")}`, {
    x: sinceJvmStart, y: { title: "pause (ms)" }, joined: false,
    series: seriesByJvm(pauses, (row) => [[row.end_s, row.duration_ms]]),
  });
});

pictures.set("cycles", (cycles) => {
  const mebibytes = (bytes) => (bytes === null ? null : bytes / 2 ** 20);
  addPlot("Heap in use", `before and after each collection${cutNote("cycles")}`, {
    x: sinceJvmStart, y: { title: "heap (MiB)" },
    series: seriesByJvm(cycles.filter((row) => row.start_s !== null), (row) => [
      [row.start_s, mebibytes(row.before)], [row.start_s + row.duration_ms / 1000, mebibytes(row.after)],
    ]).map((series) => ({ ...series, points: series.points.sort((a, b) => a[0] - b[0]) })),
  });
});

pictures.set("mmu", (windows) => {
  addPlot("Minimum mutator utilisation", "the least share of any window that the application had", {
    x: { title: "window (ms)", base: 2 }, y: { title: "utilisation (%)", most: 100 },
    series: seriesByJvm(windows, (row) => [[row.window_ms, row.percent]]),
  });
});

pictures.set("g1_liveness", (types) => {
  const markings = groupBy(types.filter((row) => row.type === "OLD"), (row) => row.process);
  const latest = [...markings.values()].map((rows) => rows.at(-1));
  addBars("G1 liveness", "old regions, after each JVM's last marking", Array.from({ length: 10 }, (_, i) =>
    [`${10 * i} to ${10 * i + 9 + (i === 9)}% live`, sum(latest.map((row) => row[`live_${10 * i}`]))]),
  { keepsOrder: true });
});
