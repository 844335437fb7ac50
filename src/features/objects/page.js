// The tab "Data", in which an object lists its loops. And for a scope, its objects.
const MOST_OBJECT_ROWS = 100;
const objects = table("objects");
const usesByObject = groupBy(table("object_scopes"), (use) => use.object);
const hasObjectMisses = objects.some((row) => row.d1_misses > 0);

const objectTitle = ({ variable, name }) => (variable && variable !== name ? `${variable} (${name})` : name);
const accessesTo = (row) => (row.loads ?? 0) + (row.stores ?? 0) + (row.data_samples ?? 0);
const weightOf = (use) => (hasObjectMisses ? use.d1_misses : use.accesses);
const addressOfObject = (object) => addressWith({ tab: "data", object });
const missesColumn = (content) => (hasObjectMisses ? [content] : []);

function objectAddress(name, variable) {
  const object = objects.findIndex((row) => row.name === name && [variable, ""].includes(row.variable));
  return object < 0 ? undefined : addressOfObject(object);
}

function objectLink(object) {
  const isChosen = state.tab === "data" && object === state.object;
  return element("a", { href: addressOfObject(object), "aria-current": isChosen ? "true" : undefined },
    objectTitle(objects[object]));
}

function usesTable(heading, uses, linkOf) {
  const rows = falling(uses, weightOf).slice(0, MOST_OBJECT_ROWS)
    .map((use) => [linkOf(use), formatNumber(use.accesses), ...missesColumn(formatNumber(use.d1_misses))]);
  return tableOf([heading, "accesses", ...missesColumn("D1 misses")], rows);
}

const someOf = (count, noun) => (count > MOST_OBJECT_ROWS ? `the first ${MOST_OBJECT_ROWS} of ` : "") + counted(count, noun);

function drawData() {
  if (!objects[state.object]) state.object = 0;
  const rows = objects.slice(0, MOST_OBJECT_ROWS).map((row, object) => [
    objectLink(object), row.kind, formatBytes(row.size), formatNumber(accessesTo(row)),
    ...missesColumn(formatNumber(row.d1_misses)),
  ]);
  const uses = usesByObject.get(state.object) ?? [];
  const list = figure("Data objects", `${someOf(data.tables.objects.count, "object")}, of ${ALL_CODE}`,
    tableOf(["object", "kind", "size", "accesses", ...missesColumn("D1 misses")], rows));
  const loops = figure(`Where ${objectTitle(objects[state.object])} is used`,
    `${someOf(uses.length, "place")}, each without its inner loops`,
    usesTable("loop or function", uses, (use) => scopeLink(use.scope)));
  replace("tab-data", element("div", { class: "panes even" }, list, fill(loops, { id: "object-uses" }, [])));
}

if (objects.length > 0) {
  document.querySelector("main").append(element("section", { id: "tab-data", "aria-label": "Data" }));
  tabs.set("data", { title: "Data", draw: drawData, entry: () => byId("tab-data").querySelector("[aria-current]") });
}

scopeDetails.push((chosen) => {
  const scope = kindOf(chosen) === "line" ? enclosing(chosen, "loop", "function") : chosen;
  const within = table("object_scopes").filter((use) => objects[use.object] && isWithin(use.scope, scope));
  const uses = [...groupBy(within, (use) => use.object)].map(([object, own]) => ({
    object, accesses: sum(own.map((use) => use.accesses)), d1_misses: sum(own.map((use) => use.d1_misses)),
  }));
  if (uses.length === 0) return [];
  return figure("Data that it uses", `${someOf(uses.length, "object")}, in ${fullLabel(scope)}`,
    usesTable("object", uses, (use) => objectLink(use.object)));
});

pictures.set("object_scopes", NO_PICTURE);
pictures.set("objects", () => {
  const items = objects.map((row, object) => ({
    name: objectTitle(row), href: addressOfObject(object), value: hasObjectMisses ? row.d1_misses : accessesTo(row),
  }));
  return bars("Data objects", `${hasObjectMisses ? "D1 misses" : "accesses"} of ${ALL_CODE}`,
    items.filter((item) => item.value >= items[0].value / 100));
});
