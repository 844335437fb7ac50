pictures.set("lines", (lines) => bars(`Hottest data lines of ${settings.get("line-size")} B`, `accesses of ${ALL_CODE}`,
  lines.filter((row) => row.stream === "data").map((row, i) => ({
    name: `${prefix(row)}${row.symbol || row.address}`,
    href: i < MOST_BARS ? objectAddress(row.symbol.replace(/\+.*/, ""), row.symbol) : undefined,
    value: row.count,
  }))));
