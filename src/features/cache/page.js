leadingMetrics.push("d1_misses", "ll_misses", "d1_miss_ratio");

// The settings have "SIZE,WAYS,LINE".
const cacheSize = (name) => parseInt(settings.get(name), 10);

function cacheLineSize() {
  return Number(settings.get("D1").split(",")[2]);
}

function trafficByLevel(scope, basis) {
  const value = (name) => valueOf(scope, metricNamed(name));
  if (value("d1_misses") === null || !settings.has("D1")) return undefined;
  const lines = (name) => value(name) * cacheLineSize();
  const levels = [
    ["core and D1", value("bytes_read") + value("bytes_written")],
    ...(settings.has("L2") ? [["from L2", lines("d1_misses")]] : []),
    ["from last level", lines(settings.has("L2") ? "l2_misses" : "d1_misses")],
    ["from memory", lines("ll_misses")],
    ...(value("memory_bytes_written") === null ? [] : [["to memory", value("memory_bytes_written")]]),
  ];
  return bars("Traffic at each level", `bytes in the trace, of ${basis}`,
    levels.map(([name, bytes]) => ({ name, value: bytes })), { format: formatBytes });
}

scopeDetails.push((scope) => trafficByLevel(scope, fullLabel(scope)));
pictures.set("settings", () => trafficByLevel(0, ALL_CODE));

pictures.set("timeline", (steps) => {
  const processes = groupBy(steps.filter((step) => step.accesses > 0), (step) => step.process);
  const busiest = falling([...processes.values()], (own) => sum(own.map((step) => step.accesses)))[0];
  const own = processes.get(state.process) ?? busiest ?? [];
  if (own.length < 2) return [];
  const seconds = own.map((step) => step.start_ns / 1e9);
  const length = smallest(seconds.slice(1).map((start, i) => start - seconds[i]));
  const hasBursts = table("limits").some((row) => row.limit === "bursts");
  const series = (name, bytesOf) => ({
    name,
    style: hasBursts ? "dots" : "line",
    points: own.map((step, i) => [seconds[i] + length / 2, bytesOf(step) / 2 ** 20]),
  });
  const caption = `${prefix(own[0])}in steps of ${formatNumber(1000 * length)} ms, ${ALL_CODE}`;
  return plot("Working set over the run", hasBursts ? `${caption}; steps with a burst are shaded` : caption, {
    x: { title: "time (s)" },
    y: { title: "MiB" },
    series: [
      series("working set", (step) => step.working_set),
      series("traffic with memory", (step) => step.memory_bytes_read + step.memory_bytes_written),
    ],
    bands: hasBursts ? seconds.map((start) => [start, start + length]) : [],
  });
});
