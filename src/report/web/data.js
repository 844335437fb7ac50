// The embedded result, and helpers. Users' text only ever becomes text nodes.
const data = JSON.parse(document.getElementById("data").textContent);
const [PARENT, KIND, NAME, FILE, LINE, END_LINE, FIRST_VALUE] = [0, 1, 2, 3, 4, 5, 6];

const byId = (id) => document.getElementById(id);
const kindOf = (scope) => data.kinds[scope[KIND]];
const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), -Infinity);
const smallest = (values) => -largest(values.map((value) => -value));
const metricNamed = (name) => data.metrics.findIndex((metric) => metric.name === name);
const costMetric = Math.max(0, data.metrics.findIndex((metric) => metric.isCost));

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children) node.append(child);
  return node;
}

function element(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function table(name) {
  const { columns, rows } = data.tables[name] ?? { rows: [] };
  return rows.map((row) => Object.fromEntries(columns.map((column, i) => [column, row[i]])));
}

function groupBy(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) {
    if (!groups.has(keyOf(row))) groups.set(keyOf(row), []);
    groups.get(keyOf(row)).push(row);
  }
  return groups;
}

const wholeNumbers = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const fractions = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const shortNumbers = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });

function formatNumber(value) {
  if (value === null) return "";
  return (Math.abs(value) >= 1000 ? wholeNumbers : fractions).format(value);
}

function formatBytes(bytes) {
  const power = bytes < 1 ? 0 : Math.min(5, Math.floor(Math.log2(bytes) / 10));
  return `${formatNumber(bytes / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][power]}`;
}

function heat(share) {
  return share > 0 ? `rgb(var(--heat) / ${(0.06 + 0.5 * Math.sqrt(share)).toFixed(2)})` : "";
}

function scopeLabel(scope) {
  const name = data.strings[scope[NAME]];
  const file = baseName(data.strings[scope[FILE]]);
  const place = scope[LINE] ? `${file}:${scope[LINE]}` : file;
  switch (kindOf(scope)) {
    case "program": return "whole program";
    case "module": return baseName(name);
    case "file": return file;
    case "loop": return `loop ${place}${scope[END_LINE] > scope[LINE] ? `-${scope[END_LINE]}` : ""}`;
    case "inline": return `${name} (inlined)`;
    case "line": return place;
    default: return name;
  }
}

function enclosingFunction(scope) {
  while (scope !== data.scopes[0] && !["function", "inline"].includes(kindOf(scope))) {
    scope = data.scopes[scope[PARENT]];
  }
  return scope;
}
