// The tab with the tree, the source, and what else is known of the chosen scope.

// The names of metrics whose columns follow the cost's. Features add to it.
const leadingMetrics = [];

// Each takes the chosen scope, and returns a figure or a list of them. Features add to it.
const scopeDetails = [];

function metricsOf(tree) {
  const hasValues = (metric) => metric >= 0 && tree.children.some((_, node) => tree.value(node, metric));
  tree.metrics ??= [...new Set([costMetric, ...leadingMetrics.map(metricNamed), ...data.metrics.keys()])]
    .filter((metric) => metric === costMetric || hasValues(metric));
  return tree.metrics;
}

// The costliest code, in the application if there are libraries beside it.
function hottestScope() {
  const { children } = trees.get("files");
  const costOf = (scope) => valueOf(scope, costMetric);
  let scope = 0;
  while (children[scope].length > 0) {
    const candidates = falling(children[scope], costOf);
    const next = candidates.find((child) => data.application.includes(child)) ?? candidates[0];
    if (kindOf(next) === "line" || (scope > 0 && costOf(next) < costOf(scope) / 20)) break;
    scope = next;
  }
  return scope;
}

function allValues(scope) {
  const values = [...data.metrics.entries()].filter(([metric]) => valueOf(scope, metric));
  return values.length > 0 && figure("All metrics", `${fullLabel(scope)}, without what it calls`,
    element("dl", { class: "values" }, values.map(([metric, { name }]) => element("div", {},
      element("dt", {}, metricTitle(name)),
      element("dd", {}, formatNumber(metricValue(metric, valueOf(scope, metric))))))));
}

function setChoices(id, choices, chosen) {
  replace(id, choices.map(([value, title]) => element("option", { value }, title)));
  byId(id).value = chosen;
}

function drawCode() {
  if (state.scope < 0) state.scope = hottestScope();
  if (!trees.has(state.view)) state.view = DEFAULTS.view;
  const tree = trees.get(state.view);
  const metrics = metricsOf(tree);
  shown.metric = metrics.includes(metricNamed(state.metric)) ? metricNamed(state.metric) : costMetric;
  const names = metrics.map((metric) => data.metrics[metric].name);
  setChoices("metric", names.map((name) => [name, metricTitle(name)]), data.metrics[shown.metric].name);
  setChoices("view", [...trees].map(([view, { title }]) => [view, title]), state.view);
  byId("view").hidden = trees.size === 1;
  byId("search").value = state.query;
  byId("code").classList.toggle("single", data.sources.length === 0);
  const isAbout = (finding) => finding.scope > 0 && isWithin(state.scope, finding.scope);
  replace("scope-findings", data.findings.filter(isAbout).map(drawFinding));
  drawTree(tree, metrics);
  showSource(state.scope, shown.metric);
  replace("details", scopeDetails.flatMap((detail) => detail(state.scope)), allValues(state.scope));
}

byId("view").addEventListener("change", (event) => go({ view: event.target.value }));
byId("metric").addEventListener("change", (event) => go({ metric: event.target.value, order: DEFAULTS.order }));
byId("search").addEventListener("input", (event) => go({ query: event.target.value }, { isStep: state.query !== "" }));
byId("search").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !shown.rows[0]?.isMatch) return;
  go({ ...shown.tree.choice(shown.rows[0].node), query: "" });
  byId("tree").focus();
});
addEventListener("resize", () => state.tab === "code" && drawTree(shown.tree, metricsOf(shown.tree)));
