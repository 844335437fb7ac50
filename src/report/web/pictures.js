// The pictures of the whole run. Each takes the rows of a table, and returns a figure or a list of
// them. A feature's page.js adds its own.
const pictures = new Map();
const NO_PICTURE = () => [];

// Findings are about the application, so a picture says when it has more.
const ALL_CODE = data.tables.categories ? "all code, libraries included" : "all code";

function processName(process) {
  const { rank } = table("processes")[process] ?? { rank: null };
  return rank === null ? `p${process}` : `rank ${rank}`;
}

const prefix = (row) => (data.tables.processes.count > 1 ? `${processName(row.process)} ` : "");

function cutNote(name) {
  const { count, rows } = data.tables[name];
  return count > rows.length ? `; the first ${formatNumber(rows.length)} of ${formatNumber(count)}` : "";
}

function listTable(name, { title, columns, rows, count }) {
  const text = (cell) => (typeof cell === "string" ? cell : formatNumber(cell));
  return figure(title || name, count > MOST_BARS ? `the first ${MOST_BARS} of ${formatNumber(count)} rows` : "",
    tableOf(columns, rows.slice(0, MOST_BARS).map((row) => row.map(text)), 0));
}

// Tables that have no picture are listed.
function drawPictures() {
  const figures = Object.entries(data.tables).flatMap(([name, stored]) =>
    (pictures.has(name) ? pictures.get(name)(table(name)) : listTable(name, stored)));
  replace("pictures", figures, flameGraph());
}

for (const name of ["settings", "processes", "limits", "thread_roles"]) pictures.set(name, NO_PICTURE);

pictures.set("categories", (categories) => {
  const { name } = data.metrics[costMetric];
  const items = categories.map((row) => ({ name: row.category, value: shownValue(name, row[name]) }));
  return bars("Cost by kind of code", metricTitle(name), falling(items, (item) => item.value));
});

// Each rank's cost, or each thread's where they are few: in all code, and in the application.
function listWorkers(threads) {
  const { name, terms } = data.metrics[costMetric];
  const { processes } = data.tables;
  const byThread = threads.length > processes.count && (threads.length <= MOST_BARS || processes.count === 1);
  const roles = table("thread_roles");
  const workers = groupBy([...threads.keys()], (i) => (byThread ? i : threads[i].process));
  const costOf = (i) => sum(terms.map((term) => threads[i][term]));
  return [...workers.values()].map((rows) => {
    const first = threads[rows[0]];
    return {
      name: byThread ? `${prefix(first)}thread ${first.thread}` : processName(first.process),
      href: processes.count > 1 && (data.tables.timeline ?? data.tables.pauses) ? addressWith({ process: first.process }) : undefined,
      all: shownValue(name, sum(rows.map(costOf))),
      value: shownValue(name, sum(rows.map((i) => roles[i]?.application ?? costOf(i)))),
    };
  });
}

pictures.set("threads", (threads) => {
  const workers = listWorkers(threads).filter((one) => one.value > 0 || !data.tables.categories);
  const unit = metricTitle(data.metrics[costMetric].name);
  const caption = `${unit}${data.tables.categories ? " in the application" : ""}${cutNote("threads")}`;
  if (workers.length < 2) return [];
  if (workers.length <= MOST_BARS) return bars("Spread of the cost", caption, workers);
  const columns = (name, key, series) => ({
    name, style: "columns", color: color(series), points: workers.map((one, i) => [i + 0.5, one[key], one.name]),
  });
  const hasLibraries = workers.some((one) => one.all > one.value);
  return [
    plot("Spread of the cost", `a column for each rank or thread${cutNote("threads")}`, {
      x: { title: "in the order of processes", most: workers.length },
      y: { title: unit },
      series: [...(hasLibraries ? [columns("with libraries", "all", 7)] : []), columns("application", "value", 0)],
    }),
    bars("The busiest", caption, falling(workers, (one) => one.value)),
  ];
});
