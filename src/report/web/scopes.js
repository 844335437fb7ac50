// The result's scopes, metrics and tables. A scope's number is its id in experiment.csv.
const [PARENT, KIND, NAME, FILE, LINE, END_LINE, FIRST_VALUE] = [0, 1, 2, 3, 4, 5, 6];
const [CALLEE, CALL_SITE, FIRST_CALL_VALUE] = [1, 2, 3];

const kindOf = (scope) => data.kinds[data.scopes[scope][KIND]];
const parentOf = (scope) => data.scopes[scope][PARENT];
const fileOf = (scope) => data.strings[data.scopes[scope][FILE]];
const lineOf = (scope) => data.scopes[scope][LINE];
const metricNamed = (name) => data.metrics.findIndex((metric) => metric.name === name);
const valueOf = (scope, metric) => (metric < 0 ? null : data.scopes[scope][FIRST_VALUE + metric]);
const costMetric = Math.max(0, data.metrics.findIndex((metric) => metric.isCost));
const metricValue = (metric, value) => shownValue(data.metrics[metric].name, value);

const loadedTables = new Map();

// Each row is an object. An absent table has none.
function table(name) {
  if (!loadedTables.has(name)) {
    const { columns, rows } = data.tables[name] ?? { rows: [] };
    loadedTables.set(name, rows.map((row) => Object.fromEntries(columns.map((column, i) => [column, row[i]]))));
  }
  return loadedTables.get(name);
}

const settings = new Map(table("settings").map((row) => [row.option, row.value]));
const linesByFile = groupBy([...data.scopes.keys()].filter((scope) => kindOf(scope) === "line"), fileOf);

// The nearest scope of one of the kinds, or else the program.
function enclosing(scope, ...kinds) {
  while (scope > 0 && !kinds.includes(kindOf(scope))) scope = parentOf(scope);
  return scope;
}

const isInApplication = (scope) => data.application.includes(enclosing(scope, "module"));

// A scope's descendants follow it, and parents come first.
function isWithin(scope, outer) {
  while (scope > outer) scope = parentOf(scope);
  return scope === outer;
}

function placeOf(scope) {
  const file = baseName(fileOf(scope));
  return lineOf(scope) ? `${file}:${lineOf(scope)}` : file;
}

function scopeLabel(scope) {
  const name = data.strings[data.scopes[scope][NAME]];
  const lastLine = data.scopes[scope][END_LINE];
  switch (kindOf(scope)) {
    case "program": return "whole program";
    case "module": return baseName(name);
    case "file": return baseName(fileOf(scope));
    case "loop": return `loop ${placeOf(scope)}${lastLine > lineOf(scope) ? `-${lastLine}` : ""}`;
    case "inline": return `${name} (inlined)`;
    case "line": return placeOf(scope);
    default: return name;
  }
}

function fullLabel(scope) {
  const holder = enclosing(scope, "function", "inline");
  if (holder === scope || holder === 0) return scopeLabel(scope);
  return `${scopeLabel(scope)} in ${data.strings[data.scopes[holder][NAME]].replace(/(?<=.)\(.{20,}\)/, "(...)")}`;
}

function callLabel(call) {
  const { [CALLEE]: callee, [CALL_SITE]: site } = data.calls[call];
  return site > 0 && lineOf(site) ? `${scopeLabel(callee)}, called at ${placeOf(site)}` : scopeLabel(callee);
}

function heat(share) {
  return share > 0 ? `rgb(var(--heat) / ${(0.05 + 0.25 * Math.sqrt(share)).toFixed(2)})` : "";
}
