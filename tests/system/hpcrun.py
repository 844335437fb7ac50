"""Writes HPCToolkit's measurements, and reads the databases of its hpcprof."""

import struct
from collections import Counter
from dataclasses import dataclass, field

PRIMARY, MAIN = (int.from_bytes(code, "big") for code in (b"^Primary", b"| Main  "))


def text(string):
    return struct.pack(">I", len(string.encode())) + string.encode()


@dataclass
class Metric:
    name: str
    is_real: bool
    period: int = 1
    formula: str = ""

    def pack(self):
        flags = bytes([1, 0, 2 if self.is_real else 1, 0, 0, 0, 1, 1]) + bytes(8)
        head = text(self.name) + text("") + flags + struct.pack(">Q", self.period)
        return head + text(self.formula) + text("") + bytes(20)


@dataclass
class Thread:
    """`nodes` are (id, parent, module, address, unwound), and `values` by id and metric number."""

    rank: int
    number: int
    modules: list
    metrics: list
    nodes: list = field(default_factory=list)
    values: dict = field(default_factory=dict)

    def pack_values(self):
        values, index = [], []
        for node, by_metric in self.values.items():
            index.append(struct.pack(">IQ", node, len(values)))
            for metric, value in by_metric.items():
                form = ">dH" if self.metrics[metric].is_real else ">QH"
                values.append(struct.pack(form, value, metric))
        index.append(struct.pack(">IQ", 0x656E6421, len(values)))
        return struct.pack(">QI", len(values), len(self.values)) + b"".join(values + index)

    def pack_tree(self):
        nodes = b"".join(struct.pack(">IIHQB", *node) for node in self.nodes)
        return struct.pack(">Q", len(self.nodes)) + nodes

    def write(self, folder, tree=None, values=None):
        """Packed sections can be given, to spare packing the same ones again."""
        pairs = {"thread-id": self.number, "host-id": "7f0100", "process-id": 900 + self.rank}
        identifiers = struct.pack(">H", 2) + struct.pack(">HQQ", 0xC002, self.rank, self.rank)
        identifiers += struct.pack(">HQQ", 0xC003, self.number, self.number)
        sections = [
            b"HPCRUN-profile____04.00b"
            + struct.pack(">I", len(pairs))
            + b"".join(text(name) + text(str(value)) for name, value in pairs.items()),
            struct.pack(">I", len(self.modules))
            + b"".join(
                struct.pack(">H", id) + text(path) + bytes(8)
                for id, path in enumerate(self.modules, 1)
            ),
            tree or self.pack_tree(),
            struct.pack(">I", len(self.metrics)) + b"".join(m.pack() for m in self.metrics),
            bytes(2),
            identifiers + (values or self.pack_values()),
        ]
        footer, at = b"", 0
        for section in sections:
            footer += struct.pack(">QQ", at, at + len(section))
            at += len(section)
        path = folder / f"app-{self.rank:06}-{self.number:03}-7f0100-{900 + self.rank}-0.hpcrun"
        path.write_bytes(b"".join(sections) + footer + struct.pack(">Q", at) + b"HPCRUNsm")
        return path


class Reference:
    """The inclusive costs of a version 4 database's first metric, with recursion counted once."""

    FUNCTION, LOOP = 0, 1

    def __init__(self, folder):
        self.meta = (folder / "meta.db").read_bytes()
        sections = [self.word(24 + 16 * i) for i in range(4)]
        metric = self.word(sections[2])
        instances, count = (
            self.word(metric + 8),
            struct.unpack_from("<H", self.meta, metric + 24)[0],
        )
        [inclusive] = [
            struct.unpack_from("<H", self.meta, at + 8)[0]
            for at in range(instances, instances + 16 * count, 16)
            if self.string(self.word(at)) == "execution"
        ]
        self.costs = self.read_costs((folder / "cct.db").read_bytes(), inclusive)
        self.total = self.costs[0]
        self.functions, self.loops = Counter(), Counter()
        entries, count = struct.unpack_from("<QH", self.meta, sections[3])
        for entry in range(entries, entries + 32 * count, 32):
            self.visit_children(entry, frozenset())

    def word(self, at):
        return struct.unpack_from("<Q", self.meta, at)[0]

    def string(self, pointer):
        start = self.word(pointer)
        return self.meta[start : self.meta.index(0, start)].decode()

    @staticmethod
    def read_costs(content, metric):
        [head] = struct.unpack_from("<Q", content, 24)
        infos, count, size = struct.unpack_from("<QIB", content, head)
        costs = Counter()
        for context in range(count):
            total, values, metrics, index = struct.unpack_from(
                "<QQH6xQ", content, infos + context * size
            )
            starts = [struct.unpack_from("<HQ", content, index + 10 * i) for i in range(metrics)]
            for (id, first), (_, end) in zip(starts, starts[1:] + [(0, total)]):
                for i in range(first, end) if id == metric else ():
                    costs[context] += struct.unpack_from("<Id", content, values + 12 * i)[1]
        return costs

    def visit_children(self, record, around):
        size, at = struct.unpack_from("<QQ", self.meta, record)
        end = at + size
        while at < end:
            context, flags, _, kind, words = struct.unpack_from("<IBBBB", self.meta, at + 16)
            key = None
            if kind == self.FUNCTION and flags & 1:
                key, sums = self.string(self.word(at + 32)), self.functions
            elif kind == self.LOOP:
                file = self.string(self.word(at + 32) + 8).rpartition("/")[2]
                file = "<unknown file>" if file.startswith("[") else file
                key, sums = (file, self.word(at + 40) & 0xFFFFFFFF), self.loops
            if key and key not in around:
                sums[key] += self.costs[context]
            self.visit_children(at, around | {key})
            at += 32 + 8 * words
