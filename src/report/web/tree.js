// The tree of scopes. Only the rows in sight exist in the page, so its size does not matter.
const ROW_HEIGHT = 22;

function makeTree(name, rows, scopeOf, firstValue) {
  const children = rows.map(() => []);
  rows.forEach((row, node) => node > 0 && children[row[PARENT]].push(node));
  return {
    name,
    children,
    open: new Set([0]),
    parent: (node) => rows[node][PARENT],
    scope: (node) => scopeOf(rows[node]),
    value: (node, metric) => rows[node][firstValue + metric],
  };
}

const trees = [makeTree("By module and file", data.scopes, (row) => row, FIRST_VALUE)];
if (data.calls.length > 0) trees.push(makeTree("By caller", data.calls, (row) => data.scopes[row[1]], 2));

const state = { tree: trees[0], metric: costMetric, order: -1, chosen: 0, rows: [], columns: [] };

function fullLabel(node) {
  const scope = state.tree.scope(node);
  const holder = enclosingFunction(scope);
  const isInside = holder !== scope && holder !== data.scopes[0];
  return isInside ? `${scopeLabel(scope)} in ${data.strings[holder[NAME]]}` : scopeLabel(scope);
}

function sorted(nodes) {
  const key = (node) => state.tree.value(node, state.metric) ?? state.order * Number.MAX_VALUE;
  return nodes.slice().sort((a, b) => state.order * (key(a) - key(b)) || a - b);
}

function listRows() {
  const { tree } = state;
  const query = byId("search").value.trim().toLowerCase();
  state.rows = [];
  if (query) {
    tree.labels ??= tree.children.map((_, node) => fullLabel(node).toLowerCase());
    const found = [...tree.labels.keys()].filter((node) => tree.labels[node].includes(query));
    state.rows = sorted(found).map((node) => ({ node, depth: 0, isMatch: true }));
  }
  for (const pending = query ? [] : [{ node: 0, depth: 0 }]; pending.length > 0;) {
    const row = pending.pop();
    state.rows.push(row);
    if (!tree.open.has(row.node)) continue;
    for (const node of sorted(tree.children[row.node]).reverse()) pending.push({ node, depth: row.depth + 1 });
  }
  byId("matches").textContent = query ? `${formatNumber(state.rows.length)} found` : "";
  byId("tree-body").style.height = `${state.rows.length * ROW_HEIGHT}px`;
  byId("tree").setAttribute("aria-rowcount", state.rows.length + 1);
  drawRows();
}

function valueCell(node, metric) {
  const value = state.tree.value(node, metric);
  const cell = element("div", { class: "value", role: "gridcell", title: formatNumber(value) },
    value >= 1e10 ? shortNumbers.format(value) : formatNumber(value));
  const total = state.tree.value(0, metric);
  if (data.metrics[metric].additive && total > 0) {
    cell.append(element("small", {}, `${(100 * value / total).toFixed(1)}%`));
    if (metric === state.metric) cell.style.background = heat(value / total);
  }
  return cell;
}

function drawRow({ node, depth, isMatch }, index) {
  const canOpen = !isMatch && state.tree.children[node].length > 0;
  const isOpen = state.tree.open.has(node);
  const toggle = element("span", { class: "toggle" }, canOpen ? (isOpen ? "\u25be" : "\u25b8") : "");
  const name = element("div", { class: "name", role: "gridcell", title: fullLabel(node) },
    toggle, isMatch ? fullLabel(node) : scopeLabel(state.tree.scope(node)));
  name.style.paddingLeft = `${6 + 12 * Math.min(depth, 16)}px`;
  const row = element("div", {
    id: `node-${node}`, class: "row", role: "row", "aria-level": depth + 1,
    "aria-rowindex": index + 2, "aria-selected": node === state.chosen,
  }, name, ...state.columns.map((metric) => valueCell(node, metric)));
  if (canOpen) row.setAttribute("aria-expanded", isOpen);
  row.style.top = `${index * ROW_HEIGHT}px`;
  row.addEventListener("click", (event) => {
    if (canOpen && (event.target === toggle || !isOpen)) setOpen(node, !isOpen);
    choose(node);
  });
  return row;
}

const firstInSight = () => Math.floor(byId("tree").scrollTop / ROW_HEIGHT);


function drawRows() {
  const first = state.firstDrawn = firstInSight();
  const rows = state.rows.slice(first, first + Math.ceil(byId("tree").clientHeight / ROW_HEIGHT));
  byId("tree-body").replaceChildren(...rows.map((row, i) => drawRow(row, first + i)));
}

function drawHead() {
  const cells = state.columns.map((metric) => {
    const isSorted = metric === state.metric;
    const arrow = state.order < 0 ? " \u2193" : " \u2191";
    const { name } = data.metrics[metric];
    const button = element("button", { id: `sort-${metric}`, title: `Sort by ${name}` },
      name, isSorted ? arrow : "");
    button.addEventListener("click", () => {
      Object.assign(state, { metric, order: isSorted ? -state.order : -1 });
      drawHead();
      listRows();
      showSource(state.tree.scope(state.chosen), metric);
      byId(`sort-${metric}`).focus();
    });
    const cell = element("div", { class: "value", role: "columnheader" }, button);
    if (isSorted) cell.setAttribute("aria-sort", state.order < 0 ? "descending" : "ascending");
    return cell;
  });
  byId("tree-head").replaceChildren(element("div", { class: "name", role: "columnheader" }, "scope"), ...cells);
}

function setOpen(node, isOpen) {
  state.tree.open[isOpen ? "add" : "delete"](node);
  listRows();
}

function choose(node) {
  const pane = byId("tree");
  const top = state.rows.findIndex((row) => row.node === node) * ROW_HEIGHT;
  state.chosen = node;
  pane.scrollTop = Math.min(top, Math.max(pane.scrollTop, top + 2 * ROW_HEIGHT - pane.clientHeight));
  pane.setAttribute("aria-activedescendant", `node-${node}`);
  drawRows();
  showSource(state.tree.scope(node), state.metric);
}

function onKey(event) {
  const { tree, chosen, rows } = state;
  const index = rows.findIndex((row) => row.node === chosen);
  const page = Math.floor(byId("tree").clientHeight / ROW_HEIGHT) - 1;
  const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity };
  const isOpen = tree.open.has(chosen) && tree.children[chosen].length > 0;
  if (event.target !== byId("tree") || rows.length === 0) return;
  if (event.key in steps) choose(rows[Math.max(0, Math.min(rows.length - 1, index + steps[event.key]))].node);
  else if (event.key === "ArrowRight") setOpen(chosen, true);
  else if (event.key === "Enter") setOpen(chosen, !isOpen);
  else if (event.key === "ArrowLeft" && isOpen) setOpen(chosen, false);
  else if (event.key === "ArrowLeft" && !rows[0].isMatch) choose(tree.parent(chosen));
  else return;
  event.preventDefault();
}

// The names of metrics whose columns follow the cost's. Features add to it.
const leadingMetrics = [];

// Opens the way to the costliest code, in the application if there are libraries beside it.
function showTree(tree) {
  const leading = [costMetric, ...leadingMetrics.map(metricNamed)];
  const hasValues = (metric) => metric >= 0 && tree.children.some((_, node) => tree.value(node, metric));
  state.tree = tree;
  state.columns = [...new Set([...leading, ...data.metrics.keys()])].filter(hasValues);
  if (!state.columns.includes(state.metric)) state.metric = costMetric;
  let node = 0;
  while (tree.children[node].length > 0) {
    tree.open.add(node);
    const children = sorted(tree.children[node]);
    const own = children.find((child) => node === 0 && data.application.includes(child) && tree === trees[0]);
    if (!own && node > 0 && tree.value(children[0], state.metric) < tree.value(node, state.metric) / 20) break;
    node = own ?? children[0];
  }
  drawHead();
  listRows();
  choose(kindOf(tree.scope(node)) === "line" ? tree.parent(node) : node);
}

function startTree() {
  byId("view").append(...trees.map((tree) => element("option", {}, tree.name)));
  byId("view").hidden = trees.length === 1;
  byId("view").addEventListener("change", () => showTree(trees[byId("view").selectedIndex]));
  byId("search").addEventListener("input", () => {
    byId("tree").scrollTop = 0;
    listRows();
  });
  byId("tree").addEventListener("scroll", () => firstInSight() !== state.firstDrawn && drawRows());
  byId("tree").addEventListener("keydown", onKey);
  showTree(trees[0]);
}
