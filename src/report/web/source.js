// The source of the chosen scope, with each line's cost.
const LINES_AROUND = 1500;
const sourceTexts = new Map(data.sources);
const linesByFile = groupBy(data.scopes.filter((s) => kindOf(s) === "line"), (s) => s[FILE]);

function costsByLine(file, metric) {
  const costs = new Map();
  for (const line of linesByFile.get(file) ?? []) {
    costs.set(line[LINE], (costs.get(line[LINE]) ?? 0) + line[FIRST_VALUE + metric]);
  }
  return costs;
}

function showSource(scope, sortMetric) {
  const pane = byId("source");
  const path = data.strings[scope[FILE]];
  const metric = data.metrics[sortMetric].additive ? sortMetric : costMetric;
  byId("source-name").title = path;
  if (!sourceTexts.has(path)) {
    byId("source-name").textContent = baseName(path);
    pane.replaceChildren(element("p", {}, path
      ? "The source is not in this report. Build with -g, and use -I or -R if it has moved."
      : "Choose a function, loop or line to see its source."));
    return;
  }
  byId("source-name").textContent = `${baseName(path)}, with ${data.metrics[metric].name} by line`;
  const costs = costsByLine(scope[FILE], metric);
  const most = largest([...costs.values()]);
  const first = Math.max(0, scope[LINE] - LINES_AROUND);
  const texts = sourceTexts.get(path).split(/\r\n|\n|\r/).slice(first, scope[LINE] + LINES_AROUND);
  pane.replaceChildren(...texts.map((text, index) => {
    const number = first + index + 1;
    const isChosen = number >= scope[LINE] && number <= Math.max(scope[LINE], scope[END_LINE]);
    const line = element("div", { class: isChosen ? "line chosen" : "line" },
      element("span", { class: "cost" }, formatNumber(costs.get(number) || null)),
      element("span", { class: "number" }, number), text);
    line.style.background = heat(costs.get(number) / most);
    return line;
  }));
  pane.scrollTop = (pane.querySelector(".chosen")?.offsetTop ?? 0) - pane.clientHeight / 3;
}
