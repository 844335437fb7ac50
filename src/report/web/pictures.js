// The pictures. Each draws nothing unless the run has its data.
const settings = new Map(table("settings").map((row) => [row.option, row.value]));
const ranks = table("processes").map((row) => row.rank);
const processName = (process) => (ranks[process] === null ? `p${process}` : `rank ${ranks[process]}`);
const prefix = (row) => (ranks.length > 1 ? `${processName(row.process)} ` : "");

function cutNote(name) {
  const { count = 0, rows = [] } = data[name] ?? {};
  return count > rows.length ? `; the first ${formatNumber(rows.length)} of ${formatNumber(count)}` : "";
}

function pictureCost() {
  const { name } = data.metrics[costMetric];
  addBars("Cost by kind of code", name, table("categories").map((row) => [row.category, row[name]]));

  const threads = table("threads");
  const costOf = (row) => row[name] ?? (name === "accesses" ? row.loads + row.stores : 0);
  const hasThreads = data.threads.count > data.processes.count;
  const title = `Spread across ${hasThreads ? "threads" : "processes"}`;
  const nameOf = (row) => (hasThreads ? `${prefix(row)}thread ${row.thread}` : processName(row.process));
  if (threads.length > 1 && threads.length <= MOST_BARS) {
    addBars(title, name, threads.map((row) => [nameOf(row), costOf(row)]), { keepsOrder: true });
  } else if (threads.length > 1) {
    const unit = 1000 ** Math.floor(Math.log10(Math.max(1, largest(threads.map(costOf)))) / 3);
    addPlot(title, `a dot for each thread${cutNote("threads")}`, {
      x: { title: "thread, in the order of processes" },
      y: { title: unit > 1 ? `${name} (${shortNumbers.format(unit).slice(1)})` : name },
      series: [{ name, points: threads.map((row, i) => [i, costOf(row) / unit]) }],
      joined: false,
    });
  }
}

function pictureLocality() {
  const objects = table("objects");
  const hasMisses = objects.some((row) => row.d1_misses > 0);
  addBars("Data objects", hasMisses ? "D1 misses" : "accesses", objects.map((row) =>
    [row.name, hasMisses ? row.d1_misses : (row.loads ?? 0) + (row.stores ?? 0) + (row.data_samples ?? 0)]));

  addPlot("Miss-ratio curve", "of a fully associative LRU cache; each drop is a working set", {
    x: { title: "cache size", base: 2, format: formatBytes },
    y: { title: "misses (%)", most: 100 },
    series: [{ name: "misses", points: table("miss_ratio_curve").map((r) => [r.cache_size, 100 * r.miss_ratio]) }],
    marks: ["D1", "LL"].map((name) => ({ name, at: parseInt(settings.get(name), 10) })),
  });

  addBars(`Hottest data lines of ${settings.get("line-size")} B`, "accesses",
    table("lines").filter((row) => row.stream === "data")
      .map((row) => [`${prefix(row)}${row.symbol || row.address}`, row.count]));
}

// Regions that lie close together share a strip.
function pictureRegions() {
  const size = Number(settings.get("region-size"));
  const regions = table("regions");
  const most = largest(regions.map((row) => row.accesses));
  const runs = [];
  regions.forEach((row, i) => {
    const before = regions[i - 1];
    if (!before || before.process !== row.process || row.address - before.address > 16 * size) runs.push([]);
    runs.at(-1).push(row);
  });
  const accessesOf = (run) => sum(run.map((row) => row.accesses));
  const busiest = new Set(runs.slice().sort((a, b) => accessesOf(b) - accessesOf(a)).slice(0, MOST_BARS));
  const caption = `regions of ${formatBytes(size)} from each address on; stronger colour, more accesses`;
  addStrips("Address map", caption + cutNote("regions"), runs.filter((run) => busiest.has(run)).map((run) => {
    const span = run.at(-1).address - run[0].address + size;
    return {
      name: prefix(run[0]) + run[0].address,
      text: formatBytes(span),
      pieces: run.map((row) => ({
        from: (row.address - run[0].address) / span,
        to: (row.address - run[0].address + size) / span,
        color: `rgb(var(--heat) / ${0.15 + 0.85 * Math.sqrt(row.accesses / most)})`,
        tip: `${row.address}: ${formatNumber(row.accesses)} accesses, ${formatBytes(row.live_bytes)} live`,
      })),
    };
  }));
}

function pictureSharing() {
  const size = Number(settings.get("line-size"));
  const lines = groupBy(table("sharing_threads"), (row) => prefix(row) + row.address);
  for (const [line, threads] of [...lines].slice(0, 3)) {
    addStrips(`Shared line: ${line}`, `bytes 0 to ${size - 1} that each thread uses; orange if it writes`,
      threads.slice(0, 2 * MOST_BARS).map((row) => ({
        name: `thread ${row.thread}: ${row.variable}`,
        text: `${row.first_byte}-${row.last_byte}`,
        pieces: [{
          from: row.first_byte / size, to: (row.last_byte + 1) / size, color: COLORS[row.writes > 0 ? 1 : 0],
          tip: `${formatNumber(row.reads)} reads and ${formatNumber(row.writes)} writes at ${row.source}`,
        }],
      })));
  }
}

function pictureCoverage() {
  const metric = metricNamed("executions");
  const files = metric < 0 ? [] : [...linesByFile].filter(([, lines]) => lines.some((l) => l[FIRST_VALUE + metric]));
  addBars("Coverage", "% of lines that ran", files.map(([file]) => {
    const counts = [...costsByLine(file, metric).values()];
    return [baseName(data.strings[file]), 100 * counts.filter((count) => count > 0).length / counts.length];
  }), { most: 100 });
  addBars("Hot call sites", "calls", table("callsites").map((row) =>
    [`${row.file}:${row.line} \u2192 ${row.callee || "?"}`, row.count]));
}

function seriesByJvm(rows, pointsOf) {
  return [...groupBy(rows, (row) => row.process)]
    .map(([process, own]) => ({
      name: processName(process),
      points: own.flatMap(pointsOf).filter((point) => !point.includes(null)),
    }))
    .filter((series) => series.points.length > 0);
}

function pictureCollectors() {
  const time = { title: "time since the JVM started (s)" };
  const mebibytes = (bytes) => (bytes === null ? null : bytes / 2 ** 20);
  addPlot("Pauses", `a dot for each pause, a colour for each JVM${cutNote("pauses")}`, {
    x: time, y: { title: "pause (ms)" }, joined: false,
    series: seriesByJvm(table("pauses"), (row) => [[row.end_s, row.duration_ms]]),
  });
  addPlot("Heap in use", `before and after each collection${cutNote("cycles")}`, {
    x: time, y: { title: "heap (MiB)" },
    series: seriesByJvm(table("cycles").filter((row) => row.start_s !== null), (row) => [
      [row.start_s, mebibytes(row.before)], [row.start_s + row.duration_ms / 1000, mebibytes(row.after)],
    ]).map((series) => ({ ...series, points: series.points.sort((a, b) => a[0] - b[0]) })),
  });
  addPlot("Minimum mutator utilisation", "the least share of any window that the application had", {
    x: { title: "window (ms)", base: 2 }, y: { title: "utilisation (%)", most: 100 },
    series: seriesByJvm(table("mmu"), (row) => [[row.window_ms, row.percent]]),
  });
  const markings = groupBy(table("g1_liveness").filter((row) => row.type === "OLD"), (row) => row.process);
  const latest = [...markings.values()].map((rows) => rows.at(-1));
  addBars("G1 liveness", "old regions, after each JVM's last marking", Array.from({ length: 10 }, (_, i) =>
    [`${10 * i} to ${10 * i + 9 + (i === 9)}% live`, sum(latest.map((row) => row[`live_${10 * i}`]))]),
  { keepsOrder: true });
}
