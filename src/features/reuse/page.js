pictures.set("miss_ratio_curve", (curve) =>
  plot("Miss-ratio curve", `a fully associative LRU cache, for ${ALL_CODE}; each drop is a working set`, {
    x: { title: "cache size", base: 2, format: formatBytes },
    y: { title: "misses (%)", most: 100 },
    series: [{ name: "all references", points: curve.map((row) => [row.cache_size, 100 * row.miss_ratio]) }],
    marks: ["D1", "L2", "LL"].filter((name) => settings.has(name)).map((name) => ({ name, at: cacheSize(name) })),
  }));
