// The pictures. Each shows one of the result's tables, and a feature's page.js adds its own.
const pictures = new Map();
const settings = new Map(table("settings").map((row) => [row.option, row.value]));
const ranks = table("processes").map((row) => row.rank);
const processName = (process) => (ranks[process] === null ? `p${process}` : `rank ${ranks[process]}`);
const prefix = (row) => (ranks.length > 1 ? `${processName(row.process)} ` : "");

function cutNote(name) {
  const { count, rows } = data.tables[name];
  return count > rows.length ? `; the first ${formatNumber(rows.length)} of ${formatNumber(count)}` : "";
}

// A table that has no picture is listed.
function drawPictures() {
  for (const [name, stored] of Object.entries(data.tables)) {
    if (pictures.has(name)) pictures.get(name)(table(name));
    else addRows(stored.title || name, stored);
  }
}

// These two only serve the other pictures.
pictures.set("settings", () => {});
pictures.set("processes", () => {});

pictures.set("categories", (categories) => {
  const { name } = data.metrics[costMetric];
  addBars("Cost by kind of code", name, categories.map((row) => [row.category, row[name]]));
});

pictures.set("threads", (threads) => {
  const { name, terms } = data.metrics[costMetric];
  const costOf = (row) => sum(terms.map((term) => row[term]));
  const hasThreads = data.tables.threads.count > data.tables.processes.count;
  const title = `Spread across ${hasThreads ? "threads" : "processes"}`;
  const nameOf = (row) => (hasThreads ? `${prefix(row)}thread ${row.thread}` : processName(row.process));
  if (threads.length > 1 && threads.length <= MOST_BARS) {
    addBars(title, name, threads.map((row) => [nameOf(row), costOf(row)]), { keepsOrder: true });
  } else if (threads.length > 1) {
    const unit = 1000 ** Math.floor(Math.log10(Math.max(1, largest(threads.map(costOf)))) / 3);
    addPlot(title, `a dot for each thread${cutNote("threads")}`, {
      x: { title: "thread, in the order of processes" },
      y: { title: unit > 1 ? `${name} (${shortNumbers.format(unit).slice(1)})` : name },
      series: [{ name, points: threads.map((row, i) => [i, costOf(row) / unit]) }],
      joined: false,
    });
  }
});
