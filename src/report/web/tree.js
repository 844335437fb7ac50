// The tree of scopes. Only the rows in sight exist in the page, so its size does not matter.
const [ROW_HEIGHT, LEAST_NAME_WIDTH, VALUE_WIDTH] = [22, 270, 140];

function makeTree(rows, firstValue, traits) {
  const children = rows.map(() => []);
  rows.forEach((row, node) => node > 0 && children[row[PARENT]].push(node));
  return {
    ...traits,
    children,
    open: new Set([0]),
    parent: (node) => rows[node][PARENT],
    value: (node, metric) => rows[node][firstValue + metric],
  };
}

// The call that the address names, or else the costliest one of the chosen scope's function.
function chosenCall() {
  const callee = enclosing(state.scope, "function");
  if (data.calls[state.call]?.[CALLEE] === callee) return state.call;
  const calls = [...data.calls.keys()].filter((call) => data.calls[call][CALLEE] === callee);
  return falling(calls, (call) => data.calls[call][FIRST_CALL_VALUE + costMetric])[0] ?? 0;
}

const trees = new Map([["files", makeTree(data.scopes, FIRST_VALUE, {
  title: "By file", label: scopeLabel, fullLabel, chosen: () => state.scope, choice: (scope) => ({ scope }),
})]]);
if (data.calls.length > 0) {
  trees.set("calls", makeTree(data.calls, FIRST_CALL_VALUE, {
    title: "By caller", label: callLabel, fullLabel: callLabel, chosen: chosenCall,
    choice: (call) => ({ call, scope: data.calls[call][CALLEE] }),
  }));
}

// What follows from the state.
const shown = { tree: null, metric: 0, chosen: -1, rows: [], columns: [] };

function sorted(nodes) {
  const sign = state.order === "rising" ? 1 : -1;
  const key = (node) => shown.tree.value(node, shown.metric) ?? sign * Number.MAX_VALUE;
  return nodes.slice().sort((a, b) => sign * (key(a) - key(b)) || a - b);
}

function findRows(tree, query) {
  tree.labels ??= tree.children.map((_, node) => tree.fullLabel(node).toLowerCase());
  const found = [...tree.labels.keys()].filter((node) => tree.labels[node].includes(query));
  return sorted(found).map((node) => ({ node, depth: 0, isMatch: true }));
}

function openRows(tree) {
  const rows = [];
  for (const pending = [{ node: 0, depth: 0 }]; pending.length > 0;) {
    const row = pending.pop();
    rows.push(row);
    if (!tree.open.has(row.node)) continue;
    for (const node of sorted(tree.children[row.node]).reverse()) pending.push({ node, depth: row.depth + 1 });
  }
  return rows;
}

function listRows() {
  const query = state.query.trim().toLowerCase();
  shown.rows = query ? findRows(shown.tree, query) : openRows(shown.tree);
  replace("matches", query ? `${formatNumber(shown.rows.length)} found` : "");
  byId("tree-body").style.height = `${shown.rows.length * ROW_HEIGHT}px`;
  byId("tree").setAttribute("aria-rowcount", shown.rows.length + 1);
}

function valueCell(node, metric) {
  const value = shown.tree.value(node, metric);
  const total = shown.tree.value(0, metric);
  const amount = metricValue(metric, value);
  const hasShare = data.metrics[metric].additive && total > 0;
  return element("div", {
    class: "value", role: "gridcell", title: formatNumber(amount),
    style: hasShare && metric === shown.metric ? `background: ${heat(value / total)}` : undefined,
  }, amount >= 1e8 ? formatShort(amount) : formatNumber(amount),
  element("small", {}, hasShare ? formatShare(value, total) : ""));
}

function setOpen(node, isOpen) {
  shown.tree.open[isOpen ? "add" : "delete"](node);
  listRows();
  drawRows();
}

function drawRow({ node, depth, isMatch }, index) {
  const { tree } = shown;
  const canOpen = !isMatch && tree.children[node].length > 0;
  const isOpen = tree.open.has(node);
  const toggle = element("span", { class: "toggle" }, canOpen && (isOpen ? "\u25be" : "\u25b8"));
  const name = element("div", {
    class: "name", role: "gridcell", title: tree.fullLabel(node), style: `--depth: ${Math.min(depth, 12)}`,
  }, toggle, isMatch ? tree.fullLabel(node) : tree.label(node));
  const row = element("div", {
    id: `node-${node}`, class: "row", role: "row", style: `top: ${index * ROW_HEIGHT}px`,
    "aria-level": depth + 1, "aria-rowindex": index + 2, "aria-selected": node === shown.chosen,
    "aria-expanded": canOpen ? isOpen : undefined,
  }, name, shown.columns.map((metric) => valueCell(node, metric)));
  row.addEventListener("click", (event) => {
    if (canOpen && (event.target === toggle || !isOpen)) setOpen(node, !isOpen);
    go({ ...tree.choice(node), query: "" });
  });
  return row;
}

const firstInSight = () => Math.floor(byId("tree").scrollTop / ROW_HEIGHT);

function drawRows() {
  shown.firstDrawn = firstInSight();
  const rows = shown.rows.slice(shown.firstDrawn, shown.firstDrawn + Math.ceil(byId("tree").clientHeight / ROW_HEIGHT));
  replace("tree-body", rows.map((row, i) => drawRow(row, shown.firstDrawn + i)));
}

function headCell(metric) {
  const isSorted = metric === shown.metric;
  const isRising = isSorted && state.order === "rising";
  const { name } = data.metrics[metric];
  const button = element("button", { id: `sort-${metric}`, title: `Sort by ${name}` },
    metricTitle(name), isSorted && (isRising ? " \u2191" : " \u2193"));
  button.addEventListener("click", () => {
    go({ metric: name, order: isSorted && !isRising ? "rising" : "falling" });
    byId(`sort-${metric}`).focus();
  });
  const sort = isRising ? "ascending" : "descending";
  return element("div", { class: "value", role: "columnheader", "aria-sort": isSorted ? sort : undefined }, button);
}

// As many columns as fit, and always the one that orders the rows.
function chooseColumns(metrics) {
  const room = Math.max(1, Math.floor((byId("tree").clientWidth - LEAST_NAME_WIDTH) / VALUE_WIDTH));
  const columns = metrics.slice(0, room);
  return columns.includes(shown.metric) ? columns : [...columns.slice(0, -1), shown.metric];
}

function drawTree(tree, metrics) {
  const pane = byId("tree");
  shown.tree = tree;
  shown.chosen = tree.chosen();
  shown.columns = chooseColumns(metrics);
  for (let node = shown.chosen; node > 0; node = tree.parent(node)) tree.open.add(tree.parent(node));
  replace("tree-head", element("div", { class: "name", role: "columnheader" }, "scope"), shown.columns.map(headCell));
  listRows();
  const top = shown.rows.findIndex((row) => row.node === shown.chosen) * ROW_HEIGHT;
  pane.scrollTop = Math.min(top, Math.max(pane.scrollTop, top + 2 * ROW_HEIGHT - pane.clientHeight));
  pane.setAttribute("aria-activedescendant", `node-${shown.chosen}`);
  drawRows();
}

function onTreeKey(event) {
  const { tree, chosen, rows } = shown;
  if (event.target !== byId("tree") || event.altKey || rows.length === 0) return;
  const index = rows.findIndex((row) => row.node === chosen);
  const page = Math.floor(byId("tree").clientHeight / ROW_HEIGHT) - 1;
  const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity };
  const isOpen = tree.open.has(chosen) && tree.children[chosen].length > 0;
  const stepTo = (node) => go(tree.choice(node), { isStep: true });
  if (event.key in steps) stepTo(rows[Math.max(0, Math.min(rows.length - 1, index + steps[event.key]))].node);
  else if (event.key === "Enter" && rows[0].isMatch) go({ ...tree.choice(rows[Math.max(0, index)].node), query: "" });
  else if (event.key === "Enter") setOpen(chosen, !isOpen);
  else if (event.key === "ArrowRight") setOpen(chosen, true);
  else if (event.key === "ArrowLeft" && isOpen) setOpen(chosen, false);
  else if (event.key === "ArrowLeft" && !rows[0].isMatch) stepTo(tree.parent(chosen));
  else return;
  event.preventDefault();
}

byId("tree").addEventListener("scroll", () => firstInSight() !== shown.firstDrawn && drawRows());
byId("tree").addEventListener("keydown", onTreeKey);
