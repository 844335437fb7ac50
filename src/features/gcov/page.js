pictures.set("callsites", (calls) => {
  const metric = metricNamed("executions");
  const files = metric < 0 ? [] : [...linesByFile].filter(([, lines]) => lines.some((l) => l[FIRST_VALUE + metric]));
  addBars("Coverage", "% of lines that ran", files.map(([file]) => {
    const counts = [...costsByLine(file, metric).values()];
    return [baseName(data.strings[file]), 100 * counts.filter((count) => count > 0).length / counts.length];
  }), { most: 100 });
  addBars("Hot call sites", "calls", calls.map((row) =>
    [`${row.file}:${row.line} \u2192 ${row.callee || "?"}`, row.count]));
});
