// The page of `hpcmem diff`. Each value is a pair: the old one, and the new one.
const [KIND, SHARE, GAIN, CAUSE, REMEDY] = [1, 7, 9, 10, 11];
const LEVELS = ["from L2", "from last level", "from memory", "to memory"];
const LEAST_HOT_PERCENT = 2;
const [OLD_COLOR, BETTER_COLOR, WORSE_COLOR] = [color(7), color(2), color(5)];

const titleOf = ({ name, isRate }) => metricTitle(name) + (isRate ? " per MB accessed" : "");
const valuesOf = (match, metric) => match.values[metric].map((value) => shownValue(data.metrics[metric].name, value));
const hasChanged = ([old, now]) => old !== null && now !== null && old !== now;
const formatGrowth = ([old, now]) => (old > 0 ? `${now > old ? "+" : ""}${formatShare(now - old, old)}` : "");

function drawFinding({ old, new: now, place }) {
  const row = now.length > 0 ? now : old;
  const fate = old.length === 0 ? "new" : now.length === 0 ? "gone" : "stays";
  const share = (side) => (side.length > 0 ? `${side[SHARE]}% of the run` : "no finding");
  return findingCard({
    heading: `${row[KIND]}: ${place}`,
    kind: fate,
    style: Number(row[GAIN]) > 0 ? fate : "",
    parts: [["Share", `${share(old)} \u2192 ${share(now)}`], ["Why", row[CAUSE]], ...(now.length > 0 ? [["Try", row[REMEDY]]] : [])],
  });
}

// The old value's bar lies above the new one's.
function pairedStrip(name, [old, now], most) {
  const piece = (value, background, half) => ({ from: 0, to: (value ?? 0) / (most || 1), color: background, half });
  return {
    name,
    text: `${formatShort(old)} \u2192 ${formatShort(now)}`,
    pieces: [piece(old, OLD_COLOR, "upper"), piece(now, now > old ? WORSE_COLOR : BETTER_COLOR, "lower")],
  };
}

function drawLoop(loop) {
  const time = data.metrics.findIndex((metric) => metric.isTime);
  const times = time < 0 ? [] : [pairedStrip("time (ms)", valuesOf(loop, time), largest(valuesOf(loop, time)))];
  const most = largest(loop.traffic.flat());
  return strips(loop.label, "bytes per iteration; the old run is grey",
    [...times, ...loop.traffic.map((pair, level) => pairedStrip(LEVELS[level], pair, most))]);
}

function drawChanges(title, isLoop, metric) {
  const sizeOf = (match) => Math.abs(match.values[metric][1] - match.values[metric][0]);
  const changed = data.matches.slice(1).filter((match) => match.isLoop === isLoop && hasChanged(match.values[metric]));
  const top = falling(changed, sizeOf).slice(0, MOST_BARS);
  const most = largest(top.flatMap((match) => valuesOf(match, metric)));
  return strips(title, `${titleOf(data.metrics[metric])}, the largest changes first; the old run is grey`,
    top.filter((match) => sizeOf(match) >= sizeOf(top[0]) / 1000)
      .map((match) => pairedStrip(match.label, valuesOf(match, metric), most)));
}

function drawChosenMetric() {
  const name = new URLSearchParams(location.hash.slice(1)).get("metric");
  const named = data.metrics.findIndex((metric) => metric.additive && metric.name === name);
  const metric = named < 0 ? data.order : named;
  byId("metric").value = data.metrics[metric].name;
  replace("changes", drawChanges("Loops, each without its inner loops", 1, metric), drawChanges("Functions", 0, metric));
}

function drawTotals() {
  const rows = data.metrics.map((metric, number) => [titleOf(metric), valuesOf(data.matches[0], number)])
    .filter(([, pair]) => hasChanged(pair))
    .map(([title, pair]) => [title, ...pair.map(formatNumber), formatGrowth(pair)]);
  return figure("Totals", rows.length > 0 ? "those that changed" : "No total changed.",
    rows.length > 0 && tableOf(["metric", "old", "new", "change"], rows));
}

document.title = `${data.names.join(" \u2192 ")} - hpcmem`;
replace("title", data.names.join(" \u2192 "));
replace("obstacles", data.obstacles.map((text) => element("li", {}, `The results are not comparable. ${text}`)));
replace("findings", data.findings.map(drawFinding));
const hotLoops = data.matches.filter((match) => match.share >= LEAST_HOT_PERCENT);
replace("loops", falling(hotLoops, (loop) => loop.share).slice(0, MOST_BARS).map(drawLoop));
replace("metric", data.metrics.filter((metric) => metric.additive)
  .map((metric) => element("option", { value: metric.name }, titleOf(metric))));
replace("totals-table", drawTotals());
byId("metric").addEventListener("change", (event) => {
  location.hash = new URLSearchParams({ metric: event.target.value });
});
addEventListener("hashchange", drawChosenMetric);
drawChosenMetric();
document.body.dataset.tab = "diff";
