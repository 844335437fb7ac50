pictures.set("lines", (lines) => {
  addBars(`Hottest data lines of ${settings.get("line-size")} B`, "accesses",
    lines.filter((row) => row.stream === "data")
      .map((row) => [`${prefix(row)}${row.symbol || row.address}`, row.count]));
});
