// Coverage. A line that only another input knows has other costs, and is none of gcov's.
const executions = metricNamed("executions");
const ranAt = (scopes) => scopes.some((scope) => valueOf(scope, executions) > 0);
const neverRanAt = (scopes) => scopes.every((scope) =>
  data.metrics.every(({ additive }, metric) => !additive || !valueOf(scope, metric)));

function coverageOf(path, scopes) {
  const lines = [...groupBy(scopes, lineOf).values()];
  const missed = lines.filter(neverRanAt);
  const ran = lines.filter(ranAt).length;
  return { name: baseName(path), href: scopeAddress((missed[0] ?? scopes)[0]), value: 100 * ran / (ran + missed.length) };
}

function callAddress({ file, line }) {
  const paths = [...linesByFile.keys()].filter((path) => baseName(path) === baseName(file));
  const scope = paths.flatMap((path) => linesByFile.get(path)).find((each) => lineOf(each) === line);
  return scope === undefined ? undefined : scopeAddress(scope);
}

if (data.tables.callsites) {
  lineNotes.push((scopes) => (neverRanAt(scopes) ? element("span", { class: "line-note bad" }, "never ran") : []));
}

pictures.set("callsites", (calls) => {
  const files = [...linesByFile].map((entry) => coverageOf(...entry)).filter((file) => file.value >= 0);
  return [
    bars("Coverage", "lines that ran, the least covered file first", falling(files, (file) => -file.value),
      { most: 100, format: (percent) => formatShare(percent, 100) }),
    bars("Hot call sites", "calls", calls.map((row, i) => ({
      name: `${row.file}:${row.line} \u2192 ${row.callee || "?"}`,
      href: i < MOST_BARS ? callAddress(row) : undefined,
      value: row.count,
    }))),
  ];
});
