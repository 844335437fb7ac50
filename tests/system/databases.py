"""Readers of the viewers' files, which check the rules that the real readers depend on."""
import struct
import xml.etree.ElementTree as ElementTree
from collections import Counter


def read_metric_db(folder):
    """By (rank, thread): each column's total, as Hatchet finds it."""
    document = ElementTree.parse(folder / "experiment.xml")
    names = [column.get("n") for column in document.iter("MetricDB")]
    root = document.find(".//SecCallPathProfileData")
    nodes = [node for node in root.iter() if node.get("i")]
    assert [int(node.get("i")) for node in nodes] == list(range(2, len(nodes) + 2))
    assert {child.tag for child in root} <= {"M", "PF"}
    for node in nodes:
        tags = [child.tag for child in node if child.tag != "M"]
        assert tags == sorted(tags, key=lambda tag: tag != "S"), "lines must come first"

    files = sorted(folder.glob("1.*.metric-db"))
    owners = [tuple(int(part) for part in file.name.split("-")[1:3]) for file in files]
    ranks, threads = (number + 1 for number in owners[-1])
    assert owners == [(rank, thread) for rank in range(ranks) for thread in range(threads)]
    merged = (folder / "experiment-1.mdb").read_bytes()
    assert struct.unpack_from(">ii", merged) == ((ranks > 1) + 2 * (threads > 1), len(files))
    assert merged.endswith(bytes.fromhex("ffffffffdeadf00d"))

    totals = {}
    for number, (owner, file) in enumerate(zip(owners, files)):
        content = file.read_bytes()
        *listed, offset = struct.unpack_from(">iiq", merged, 8 + 16 * number)
        assert tuple(listed) == owner and merged[offset:].startswith(content)
        header = struct.unpack_from(">24sII", content)
        assert header == (b"HPCPROF-metricdb__00.10b", len(nodes) + 1, len(names))
        rows = [None, *struct.iter_unpack(f">{len(names)}d", content[32:])]
        totals[owner] = {
            name: rows[1][column]
            if name.endswith("(I)")
            else sum(rows[int(node.get("i"))][column] for node in nodes if node.tag != "S")
            for column, name in enumerate(names)
        }
    return totals


class Database:
    """HPCToolkit's version 4."""

    def __init__(self, folder):
        self.folder = folder
        meta, sections = self.open("meta.db", b"meta", b"_meta.db", 8)
        size, start = sections[4]
        self.strings = meta[start:][:size]
        assert self.strings.isascii()
        records, count = struct.unpack_from("<QI", meta, sections[2][1])
        self.metrics = [self.text(meta, records + 32 * i) for i in range(count)]

        entry, entries = struct.unpack_from("<QH", meta, sections[3][1])
        assert entries == 1 and struct.unpack_from("<IH", meta, entry + 16) == (1, 1)
        self.parents, self.functions = {1: 0}, {}
        self.read_children(meta, entry, is_line=True)
        assert sorted(self.parents) == list(range(1, len(self.parents) + 1))

        self.profiles = self.read_blocks("profile.db", b"prof", b"_prof.db", 2, "I", "H")
        by_context = self.read_blocks("cct.db", b"ctxt", b"__ctx.db", 1, "H", "I")
        assert len(by_context) == len(self.parents) + 1
        turned = [{} for _ in self.profiles]
        for context, values in enumerate(by_context):
            for (metric, profile), value in values.items():
                turned[profile][context, metric] = value
        assert turned[1:] == self.profiles[1:] and not turned[0]

    def open(self, name, tag, footer, sections):
        content = (self.folder / name).read_bytes()
        assert content.startswith(b"HPCTOOLKIT" + tag + b"\4\0") and content.endswith(footer)
        return content, [struct.unpack_from("<QQ", content, 16 + 16 * i) for i in range(sections)]

    @staticmethod
    def text(content, pointer):
        [start] = struct.unpack_from("<Q", content, pointer)
        return content[start:].partition(b"\0")[0].decode("ascii")

    def read_children(self, meta, record, is_line):
        size, at, parent = struct.unpack_from("<QQI", meta, record)
        end = at + size
        while at < end:
            number, _, relation, kind, words = struct.unpack_from("<IBBBB", meta, at + 16)
            assert (relation > 0) == is_line, "functions hang from lines, and only they"
            self.parents[number] = parent
            if kind == 0:
                self.functions[number] = self.text(meta, *struct.unpack_from("<Q", meta, at + 32))
            self.read_children(meta, at, is_line=kind == 2)
            at += 32 + 8 * words
        assert at == end

    def read_blocks(self, name, tag, footer, sections, group, key):
        content, [(_, head), *_] = self.open(name, tag, footer, sections)
        infos, count, size = struct.unpack_from("<QIB", content, head)
        value, index = struct.Struct(f"<{key}d"), struct.Struct(f"<{group}Q")
        blocks = []
        for info in range(infos, infos + count * size, size):
            total, values, groups = struct.unpack_from(f"<QQ{group}", content, info)
            [indexes] = struct.unpack_from("<Q", content, info + 24)
            starts = [index.unpack_from(content, indexes + i * index.size) for i in range(groups)]
            block = {}
            for (owner, first), (_, end) in zip(starts, starts[1:] + [(0, total)]):
                for i in range(first, end):
                    member, amount = value.unpack_from(content, values + i * value.size)
                    block[owner, member] = amount
            assert list(block) == sorted(block) and len(block) == total
            blocks.append(block)
        return blocks

    def totals(self, profile):
        return {
            name: self.profiles[profile].get((0, 3 * i), 0) for i, name in enumerate(self.metrics)
        }

    def exclusive_by_function(self, metric):
        sums = Counter()
        for context, name in self.functions.items():
            sums[name] += self.profiles[0].get((context, 3 * self.metrics.index(metric) + 1), 0)
        return sums
