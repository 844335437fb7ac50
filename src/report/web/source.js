// The source of the chosen scope, with each line's cost.
const LINES_AROUND = 1000;
const sourceTexts = new Map(data.sources);

// Each takes the scopes of one line of the source, and returns what to show below it. Features add to it.
const lineNotes = [];

function drawLine(text, number, scopes, { metric, most, chosen }) {
  const cost = sum(scopes.map((scope) => valueOf(scope, metric)));
  const isChosen = number >= lineOf(chosen) && number <= data.scopes[chosen][END_LINE];
  return element("div", { class: isChosen ? "line chosen" : "line", style: `background: ${heat(cost / most)}` },
    element("span", { class: "cost" }, cost ? formatShort(metricValue(metric, cost)) : ""),
    element("span", { class: "number" }, number),
    element("div", {}, element("code", {}, text), scopes.length > 0 && lineNotes.flatMap((note) => note(scopes))));
}

function showSource(chosen, sortMetric) {
  const path = fileOf(chosen);
  const metric = data.metrics[sortMetric].additive ? sortMetric : costMetric;
  byId("source-name").title = path;
  if (!sourceTexts.has(path)) {
    replace("source-name", baseName(path));
    replace("source", element("p", { class: "faint" }, path
      ? "The source is not in this report. Build with -g, and use -I or -R if it has moved."
      : "Choose a function, loop or line to see its source."));
    return;
  }
  replace("source-name", `${baseName(path)}, with ${metricTitle(data.metrics[metric].name)} by line`);
  const lines = groupBy(linesByFile.get(path) ?? [], lineOf);
  const most = largest([...lines.values()].map((scopes) => sum(scopes.map((scope) => valueOf(scope, metric)))));
  const first = Math.max(0, lineOf(chosen) - LINES_AROUND);
  const texts = sourceTexts.get(path).split(/\r\n|\n|\r/).slice(first, lineOf(chosen) + LINES_AROUND);
  replace("source", texts.map((text, index) =>
    drawLine(text, first + index + 1, lines.get(first + index + 1) ?? [], { metric, most, chosen })));
  const pane = byId("source");
  pane.scrollTop = (pane.querySelector(".chosen")?.offsetTop ?? 0) - pane.clientHeight / 5;
}
