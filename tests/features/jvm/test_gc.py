"""GC logs, against the figures that the JVM itself printed in them."""

import gzip
import random
import re
import shutil
from collections import Counter, defaultdict

from harness import ROOT, Case, reference_data, rank_counts

LOGS = ROOT / "tests/data/gc"
WINDOWS = ["10s", "10m", "10h", "total"]
TABLE_ROW = r"(\w[\w ]*): (\S.*?) +((?: +[\d.]+ / [\d.]+){4}) +(\S+)$"


def read_log(path):
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return data.decode(errors="replace")


def zgc_logs():
    """Those with a clock, a beginning and pauses."""
    logs = {p.name: read_log(p) for p in LOGS.glob("zgc*.gz") if "nodecor" not in p.name}
    ring = [LOGS / f"zgc25-rotated.log{ending}" for ending in (".0", ".1", ".2", "")]
    return logs | {"zgc25-rotated": "".join(map(read_log, ring))}


def without_answers(text):
    """The log without the JVM's MMU lines, and without the rows of its tables."""
    return re.sub(r"^.*(MMU:|\d / [\d.]+ +\S+$).*\n", "", text, flags=re.M)


def count_pauses(text):
    return len(re.findall(r"GC\(\d+\) (?:[yYO]: )?Pause .*\dms\s*$", text, re.M))


def pause_line(number, end, milliseconds):
    return f"[{end:.3f}s][info][gc,phases] GC({number}) Pause Mark Start {milliseconds:.3f}ms\n"


BANNER = "[0.000s][info][gc] Using The Z Garbage Collector\n"


class Logs(Case):
    def from_text(self, text, *options):
        (self.dir / "gc.log").write_bytes(text.encode())
        return self.analyze("gc.log", *options)

    def test_mmu_matches_the_jvms(self):
        logs = zgc_logs()
        self.assertEqual(len(logs), 13)
        for name, text in logs.items():
            text = text[: text.index("\n", text.rindex("MMU:")) + 1]
            printed = re.findall(r"(\d+)ms/([\d.]+)%", text.splitlines()[-1])
            result = self.from_text(without_answers(text))
            ours, longest = result.table("mmu"), float(result.table("jvms")[0]["pause_max_ms"])
            self.assertEqual([row["window_ms"] for row in ours], [window for window, _ in printed])
            for row, (window, percent) in zip(ours, printed):
                is_one_pause = abs(100 - 100 * longest / int(window) - float(percent)) < 0.1
                rough = "nanos" not in name and not is_one_pause
                with self.subTest(name, window=window):
                    self.assertAlmostEqual(
                        float(row["percent"]),
                        float(percent),
                        delta=100 / int(window) if rough else 0.1,
                    )

    def compare_table(self, text, is_at_exit=False):
        """With the log's last table. Returns each cell's place, and whether it matches."""
        table = text[text.rindex("=== Garbage") :]
        rows = {
            (row["group"], row["name"], row["unit"], row["part"]): row
            for row in self.from_text(without_answers(text)).table("statistics")
        }
        compared, parts = {}, ["major", "minor"]
        for group, sampler, cells, unit in re.findall(TABLE_ROW, table, re.M):
            part = parts.pop(0) if group == sampler == "Young Generation" else ""
            theirs = [float(cell) for cell in re.findall(r"[\d.]+", cells)]
            row = rows.get((group, sampler, unit, part))
            is_cycle = group.endswith(("Collector", "Collection", "Generation"))
            if not (
                is_cycle
                or group.endswith(("Pause", "Phase", "Critical"))
                or (row and "Subphase" in group)
            ):
                continue
            ours = [float(row[f"{s}_{w}"]) if row else 0 for w in WINDOWS for s in ("avg", "max")]
            for cell in range(2 if is_at_exit else 0, 8):
                error = abs(ours[cell] - theirs[cell])
                compared[group, sampler, unit, part, cell] = error <= (1.1 if is_cycle else 0.00101)
        return compared

    def compare_exit_table(self, text):
        """The last collection may have come after the JVM's last tick, which the log hides."""
        lines = text.splitlines(keepends=True)
        table = next(n for n, line in enumerate(lines) if "=== Garbage" in line)
        events = [n for n in range(table) if re.search(r"Collection \(.*\)$", lines[n])]
        for end in (table, events[-1]):
            compared = self.compare_table("".join(lines[:end] + lines[table:]), is_at_exit=True)
            if all(compared.values()):
                break
        return compared

    def test_statistics_match_every_table_of_the_jvm(self):
        compared = 0
        for name, text in zgc_logs().items():
            ends = [
                found.end()
                for found in re.finditer(r" ={100,}\n", text)
                if "Garbage" not in text[found.start() - 40 : found.start()]
            ]
            # One table alone does not show how often the JVM prints them.
            for end in ends[1:-1][-2:] + ([len(text)] if ends else []):
                is_at_exit = len(ends) == 1 and "Young Pause" in text
                cells = (self.compare_exit_table if is_at_exit else self.compare_table)(text[:end])
                self.assertEqual([cell for cell, matches in cells.items() if not matches], [], name)
                compared += len(cells)
        self.assertGreater(compared, 2500)

    def test_what_only_the_table_has_is_marked(self):
        for name in (
            "zgc11-default",
            "zgc17-default",
            "zgc17-long-nanos",
            "zgc21-gen-full",
            "zgc25-nanos",
        ):
            text = read_log(LOGS / f"{name}.log.gz")
            rows = {row["name"]: row for row in self.from_text(text).table("statistics")}
            mean, most = re.findall(r"Allocation Rate .* (\d+) / (\d+) +MB/s", text)[-1]
            rate = rows["Allocation Rate"]
            self.assertAlmostEqual(
                float(rate["avg_total"]), int(mean), delta=max(1, int(mean) / 20)
            )
            self.assertEqual((rate["max_total"], rate["source"]), (most, "maxima_from_table"))
            threads = re.findall(r"Java Threads .* (\d+) +threads", text)[-1]
            self.assertEqual(
                [rows["Java Threads"][c] for c in ("max_total", "source")], [threads, "table"]
            )

    def test_windows_and_mmu_against_a_naive_model(self):
        generator = random.Random(3)
        pauses, end = [], 0
        while end < 40_000_000:
            length = generator.randrange(1, 40)
            end += length + generator.choice([1, 30, 700, 30_000])
            pauses.append((end, length))
        pauses = [(e, length) for e, length in pauses if e < 39_999_000] + [(40_123_000, 1)]
        lines = [pause_line(n, e / 1000, length) for n, (e, length) in enumerate(pauses)]
        result = self.from_text(BANNER + "".join(lines), "--mmu", "250,2s")

        [row] = [row for row in result.table("statistics") if row["group"] == "Phase"]
        for window, seconds in zip(WINDOWS, [10, 603, 36_000 + 40_123 % 600, 40_123]):
            inside = [length for e, length in pauses if e > (40_123 - seconds) * 1000]
            self.assertAlmostEqual(float(row[f"avg_{window}"]), sum(inside) / len(inside), places=5)
            self.assertEqual(float(row[f"max_{window}"]), max(inside))
        self.assertNotEqual(row["avg_10h"], row["avg_total"])

        paused = {e - step for e, length in pauses for step in range(length)}
        self.assertEqual(len(result.table("mmu")), 8)
        for row in result.table("mmu"):
            window = int(row["window_ms"])
            worst = max(len(paused.intersection(range(e - window + 1, e + 1))) for e, _ in pauses)
            self.assertAlmostEqual(float(row["percent"]), 100 - 100 * worst / window, places=5)

        lengths = sorted(length for _, length in pauses)
        [jvm] = result.table("jvms")
        self.assertEqual(int(jvm["pause_p90_ms"]), lengths[-(-len(lengths) * 9 // 10) - 1])

    def test_figures_of_a_cycle(self):
        result = self.analyze(LOGS / "zgc17-default.log.gz")

        def first(table, **wanted):
            row = next(r for r in result.table(table) if wanted.items() <= r.items())
            return list(row.values())[2:]

        mib = [str(size << 20) for size in (28, 30, 40, 24, 42, 24)]
        self.assertEqual(first("heap", row="Used"), ["heap", "heap", "Used", *mib])
        self.assertEqual(first("references", kind="Phantom"), "Phantom 14 13 0 13".split())
        self.assertEqual(
            first("cycle_figures"), "heap 5.82 2.58 1.02 1 2 1 0 0 79 0 1048576 0 0".split()
        )
        self.assertEqual(
            first("cycles", cycle="1")[:5],
            ["Garbage Collection", "Warmup", "2.402", "178", "0.604"],
        )

        result = self.analyze(LOGS / "zgc25-default.log.gz")
        self.assertEqual(
            first("heap", row="Reclaimed"),
            ["young", "generation", "Reclaimed", "", "", "0", str(14 << 20), "", ""],
        )
        self.assertEqual(first("references", kind="Weak"), "Weak 56 0 0 0".split())
        self.assertEqual(
            first("cycle_figures"), "young 6.85 3.48 1.44 1 2 1 0 0 79 0 1048576 0 0".split()
        )
        paths = {
            tuple(r["function"] for r in row["ancestors"][1:] + [row]) for row in result.scopes()
        }
        self.assertIn(("Major Collection", "Old Generation", "Pause Mark End"), paths)

    def test_g1_regions_match_each_summary(self):
        tables = 0
        for log in LOGS.glob("g1-*-liveness.log.gz"):
            text, result = read_log(log), self.analyze(log)
            sums, by_type = defaultdict(Counter), defaultdict(Counter)
            for table, totals in (("g1_regions", sums), ("g1_liveness", by_type)):
                for row in result.table(table):
                    totals[row["cycle"], row["after"]].update(
                        used=int(row["used"]), live=int(row["live"])
                    )
            self.assertEqual(sums, by_type)
            summaries = re.findall(r"SUMMARY.*", text)
            self.assertEqual(len(summaries), len(sums))
            for ((_, after), ours), summary in zip(sums.items(), summaries):
                theirs = dict(re.findall(r"([\w-]+): ([\d.]+) MB", summary))
                live = (
                    theirs.get("live") or theirs["next-live" if after == "marking" else "prev-live"]
                )
                self.assertAlmostEqual(ours["used"] / 2**20, float(theirs["used"]), delta=0.0051)
                self.assertAlmostEqual(ours["live"] / 2**20, float(live), delta=0.0051)
                tables += 1

            for row in result.table("g1_sparsest"):
                limit = int(row["live_below_percent"]) * 2**20 / 100
                sparse = [
                    int(r["live"])
                    for r in result.table("g1_regions")
                    if (r["cycle"], r["after"], r["type"]) == (row["cycle"], row["after"], "OLD")
                    and int(r["live"]) < limit
                ]
                self.assertEqual(int(row["freed"]), len(sparse) * 2**20 - sum(sparse))
            self.assertEqual(int(result.table("jvms")[0]["pauses"]), count_pauses(text))
        self.assertEqual(tables, 22)
        cache = self.analyze(LOGS / "g1-17-liveness.log.gz").table("g1_mark_cache")[0]
        self.assertEqual((cache["cycle"], cache["hits"], cache["misses"]), ("15", "44049", "0"))

    def test_public_logs(self):
        logs = list((reference_data() / "public/gc").glob("*.log*"))
        self.assertEqual(len(logs), 12)
        for log in logs:
            with self.subTest(log.name):
                self.assertEqual(
                    len(self.analyze(log).table("pauses")), count_pauses(read_log(log))
                )

    def test_as_users_save_it(self):
        text = read_log(LOGS / "zgc17-stalls.log.gz")
        clean = self.from_text(text)
        chatter = "[INFO] Pause Mark Start 3.0ms\n\nGC(x) Stall\n"
        for name, variant in {
            "CRLF and BOM": "\ufeff" + text.replace("\n", "\r\n"),
            "decimal commas": re.sub(r"(?<=\d)\.(?=\d)", ",", text),
            "application output": "Starting\n" + text.replace("ms\n[", f"ms\n{chatter}["),
            "no level or tags": re.sub(r"\[info *\]\[.*?\]", "", text),
            "cut short": text + "[3.000s][info][gc] GC(99) Pause Mark Start 12.3",
        }.items():
            with self.subTest(name):
                self.assert_same(clean, self.from_text(variant))

    def test_rotation_and_restarts(self):
        whole = self.from_text(zgc_logs()["zgc25-rotated"])
        rotated = self.analyze(*sorted(LOGS.glob("zgc25-rotated*")), ranks=3)
        for table in ("jvms", "statistics", "pauses", "heap"):
            self.assertEqual(rotated.table(table), whole.table(table))

        lost = self.analyze(*LOGS.glob("g1-17-rotated*"))
        times = [float(row["end_s"]) for row in lost.table("pauses")]
        self.assertEqual(times, sorted(times))
        self.assertEqual(
            len(times), sum(count_pauses(read_log(p)) for p in LOGS.glob("g1-17-rotated*"))
        )
        self.assertEqual([lost.table("jvms")[0][c] for c in ("process", "collector")], ["0", "G1"])

        twice = BANNER + pause_line(0, 5, 1) + BANNER + pause_line(0, 2, 3)
        self.assertEqual(
            [row["pause_max_ms"] for row in self.from_text(twice).table("jvms")], ["1", "3"]
        )

    def test_unsupported_figures_are_empty_with_the_reason(self):
        for files, reason, logged in [
            (["zgc25-nodecor.log.gz"], "no clock", False),
            (["zgc25-gconly.log"], "-Xlog:gc*", False),
            (["zgc25-rotated.log", "zgc25-rotated.log.2"], "lost its beginning", True),
            (["zgc25-rotated.log", "zgc25-rotated.log.0"], "lost its beginning", True),
        ]:
            result = self.analyze(*[LOGS / name for name in files])
            self.assertIn(reason, result.summary())
            for row in result.table("mmu"):
                self.assertEqual((row["percent"], bool(row["logged_percent"])), ("", logged))
                self.assertIn(reason, row["reason"])
            for row in result.table("statistics"):
                if row["source"] == "events" and row["group"] == "Young Pause":
                    self.assertEqual(
                        (row["avg_total"] == "", row["avg_10s"] == ""),
                        (logged, not logged)
                        if len(files) == 1 or files[1].endswith("2")
                        else (True, True),
                    )

    def test_refusals(self):
        old = (
            "2019-05-01T10:00:00.1+0000: 1.2: [GC (Allocation Failure) 33K->5K(125K), 0.01 secs]\n"
        )
        for text, cause in [(old, "JDK 8"), (BANNER, "no GC events"), ("Hello\n", "no GC events")]:
            (self.dir / "gc.log").write_text(text)
            self.assert_refused(["gc.log"], "gc.log", cause, "-Xlog:gc*")
        self.assert_refused(
            [ROOT / "tests/data/drmemtrace/spmv_gz", "--mmu", "5"], "GC log", status=2
        )

    def test_a_fleet_on_any_number_of_ranks(self):
        shutil.copytree(LOGS, self.dir / "fleet")
        generator = random.Random(9)
        for jvm in range(1000):
            lines = [pause_line(n, n + 1, generator.randrange(1, 50) / 10) for n in range(20)]
            if jvm == 617:
                lines += [
                    pause_line(20, 30, 950),
                    "[31.000s][info][gc] Allocation Stall (a (b)) 9000.000ms\n",
                ]
            (self.dir / f"fleet/jvm-{jvm}.log").write_text(BANNER + "".join(lines))
        result = self.analyze("fleet")
        for ranks in rank_counts(3, 7):
            self.assert_same(result, self.analyze("fleet", ranks=ranks))
        self.assert_same(result, self.analyze(self.import_store("fleet", ranks=2)), ["config.xml"])
        self.assert_valid_xml(result.folder / "experiment.xml", "experiment.xsd")

        self.assertRegex(result.stdout, r"^fleet: 1,019 JVMs\n\nThe worst JVMs")
        worst = {row["by"]: row for row in reversed(result.table("fleet"))}
        self.assertEqual({row["input"].split("/")[-1] for row in worst.values()}, {"jvm-617.log"})
        self.assertEqual([row["value"] for row in worst.values()], ["9000", "950", "0"])
        pauses = result.table("pauses")
        self.assertEqual(int(result.table("fleet_pauses")[0]["pauses"]), len(pauses))
        scopes = result.scopes()
        self.assertEqual(
            int(scopes[0]["pause_ns"]), sum(round(float(r["duration_ms"]) * 1e6) for r in pauses)
        )
        [stall] = [row for row in scopes if row["function"] == "Allocation Stall"]
        self.assertEqual(stall[f"time_ns:p{worst['mmu_percent']['process']}.t0"], "9000000000")
