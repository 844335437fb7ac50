// The tab on which the page opens: findings, totals and pictures.
const MOST_TOTALS = 8;

function drawFinding({ texts: [text, kind, cause, remedy, gain], scope, share, gain: gained }) {
  return findingCard({
    heading: linkOrText(scope > 0 && scopeAddress(scope), text),
    kind,
    style: gained > 0 ? "curable" : "",
    parts: kind ? [["Why", cause], ["Try", remedy], ["Gain", gain]] : [],
    share,
    gain: gained,
  });
}

function drawTotal(metric) {
  return element("div", {},
    element("dt", {}, metricTitle(data.metrics[metric].name)),
    element("dd", {}, formatNumber(metricValue(metric, valueOf(0, metric)))));
}

function drawOverview() {
  replace("findings", data.findings.map(drawFinding));
  replace("basis", data.tables.categories
    && "The findings are about the application's own code. The totals are of all code, libraries included.");
  const metrics = metricsOf(trees.get("files")).filter((metric) => valueOf(0, metric));
  replace("totals", metrics.slice(0, MOST_TOTALS).map(drawTotal));
  drawPictures();
  replace("notes", [...data.notes, ...data.methods].map((text) => element("li", {}, text)));
}

tabs.set("findings", { title: "Findings", draw: drawOverview });
tabs.set("code", { title: "Code", draw: drawCode, entry: () => byId("tree") });
