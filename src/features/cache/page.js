leadingMetrics.push("d1_misses", "d1_miss_ratio", "ll_misses");
