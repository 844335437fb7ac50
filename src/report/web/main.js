// Fills the page.
const MOST_TOTALS = 9;

function counted(count, one, many) {
  return `${formatNumber(count)} ${count === 1 ? one : many}`;
}

const { processes, threads } = data.tables;
document.title = `${data.title} - hpcmem`;
byId("title").textContent = data.title;
byId("extent").textContent =
  `${counted(processes.count, "process", "processes")}, ${counted(threads.count, "thread", "threads")}`;
byId("findings").append(
  ...data.findings.map(([text, , ...details]) => element("li", {}, [text, ...details].join(" "))),
);
byId("notes").append(...[...data.notes, ...data.methods].map((text) => element("li", {}, text)));

startTree();
const totalOf = (metric) => data.scopes[0][FIRST_VALUE + metric];
byId("totals").append(...state.columns.filter(totalOf).slice(0, MOST_TOTALS).map((metric) =>
  element("div", {}, element("dt", {}, data.metrics[metric].name), element("dd", {}, formatNumber(totalOf(metric))))));
byId("code").classList.toggle("without-source", data.sources.length === 0);

drawPictures();
