// The calls as a flame graph, with the callers on top.
const [FLAME_HEIGHT, MOST_FLAME_DEPTH, LEAST_FLAME_SHARE] = [20, 40, 0.004];

function listFrames(tree) {
  const shareOf = (call) => tree.value(call, costMetric) / tree.value(0, costMetric);
  const frames = [{ call: 0, depth: 0, from: 0, share: 1 }];
  for (const { call, depth, from } of frames) {
    let next = from;
    for (const callee of falling(tree.children[call], shareOf)) {
      if (!(shareOf(callee) >= LEAST_FLAME_SHARE) || depth === MOST_FLAME_DEPTH) break;
      frames.push({ call: callee, depth: depth + 1, from: next, share: shareOf(callee) });
      next += shareOf(callee);
    }
  }
  return frames;
}

function drawFrame({ call, depth, from, share }) {
  const scope = data.calls[call][CALLEE];
  return element("a", {
    href: addressWith({ tab: "code", view: "calls", query: "", call, scope }),
    title: `${callLabel(call)}: ${formatShare(share, 1)}`,
    class: call > 0 && isInApplication(scope) ? "own" : undefined,
    style: `top: ${depth * FLAME_HEIGHT}px; left: ${100 * from}%; width: ${100 * share}%`,
  }, scopeLabel(scope));
}

function flameGraph() {
  const frames = trees.has("calls") ? listFrames(trees.get("calls")) : [];
  if (frames.length < 2) return undefined;
  const unit = metricTitle(data.metrics[costMetric].name);
  const height = FLAME_HEIGHT * (frames.at(-1).depth + 1);
  const graph = figure("Flame graph", `${unit} of ${ALL_CODE}; the application is orange`,
    element("div", { class: "flames", style: `height: ${height}px` }, frames.map(drawFrame)));
  graph.classList.add("wide");
  return graph;
}
