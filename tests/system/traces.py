"""Makes up traces, and writes them in the tracers' formats.

A thread is a list of references (kind, address, size). The kinds are "I" for a fetch, "L", "S",
"M" for a modify, "P" for a prefetch and "C" for a code prefetch.
"""
import gzip
import random
import struct
import zipfile

TOP = 2**64
LOAD, STORE, PREFETCH, CODE_PREFETCH, INSTRUCTION, CALL, BUNDLE = 0, 1, 2, 9, 10, 14, 17
THREAD, THREAD_EXIT, PROCESS, HEADER, FOOTER, MARKER, NOT_FETCHED = 22, 23, 24, 25, 26, 28, 29
ENCODING = 47
TIMESTAMP, FUNCTION, RETURN_ADDRESS, ARGUMENT, RESULT, FILE_TYPE = 2, 4, 5, 6, 7, 9
ORDINARY, NO_ENCODINGS, CORE_SHARDED = 0xE40, 0xC40, 0x10000


def random_thread(seed, length, kinds="LLLSSMPC"):
    """Loops over random blocks, with strides, straddles, size 0 and both ends of memory."""
    draw = random.Random(seed)
    bases = [0, 0x601000, 0x7FFFF0000000, TOP - 0x4000]
    blocks = []
    for _ in range(40):
        address = draw.choice([0x400000, 0x408000, TOP - 0x3000]) + draw.randrange(0x2000)
        block = []
        for _ in range(draw.choice([1, 2, 5, 12, 12, 300])):
            sites = [
                (
                    draw.choice(kinds),
                    draw.choice([0, 1, 4, 8, 8, 8, 16, 64, 160]),
                    draw.choice(bases),
                    draw.choice([0x40, 0x4000, 0x4000, 0x100000]),
                )
                for _ in range(draw.choice([0, 0, 1, 1, 2]))
            ]
            block.append((address, draw.randint(1, 15), sites))
            address += block[-1][1]
        blocks.append(block)
    references = [("I", TOP - 2, 4), ("L", TOP - 1, 8), ("S", TOP - 64, 0), ("L", 0, 0)]
    while len(references) < length:
        block = draw.choice(blocks)
        for turn in range(draw.choice([1, 1, 3, 20]) if len(block) < 100 else 1):
            for address, size, sites in block:
                references.append(("I", address, size))
                for kind, width, base, span in sites:
                    offset = turn * 8 if span == 0x40 else draw.randrange(span)
                    references.append((kind, (base + offset) % TOP, width))
    return references


def to_records(references):
    types = {
        "I": [INSTRUCTION],
        "L": [LOAD],
        "S": [STORE],
        "M": [LOAD, STORE],
        "P": [PREFETCH],
        "C": [CODE_PREFETCH],
    }
    return [(type_, size, address) for kind, address, size in references for type_ in types[kind]]


def header(pid, tid, version=7, file_type=ORDINARY, timestamp=1000):
    markers = [(MARKER, 12, version), (MARKER, FILE_TYPE, file_type)] if version > 1 else []
    return [
        (HEADER, 0, version),
        *markers,
        (THREAD, 4, tid),
        (PROCESS, 4, pid),
        (MARKER, TIMESTAMP, timestamp),
        (MARKER, 3, 0),
    ]


def footer(tid):
    return [(THREAD_EXIT, 4, tid), (FOOTER, 0, 0)]


def pack(records, layout="<HHQ"):
    return b"".join(struct.pack(layout, *record) for record in records)


def split_at_instructions(records, members):
    cuts = [0]
    for member in range(1, members):
        cut = len(records) * member // members
        while records[cut][0] != INSTRUCTION:
            cut += 1
        cuts.append(cut)
    return [records[start:end] for start, end in zip(cuts, cuts[1:] + [len(records)])]


def write_records(folder, name, records, container="", members=1):
    path = folder / "trace" / f"drmemtrace.{name}.trace{container}"
    path.parent.mkdir(parents=True, exist_ok=True)
    if container == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for number, part in enumerate(split_at_instructions(records, members)):
                with archive.open(f"chunk.{number:04}", "w", force_zip64=number % 2 == 1) as member:
                    member.write(pack(part))
    else:
        path.write_bytes(gzip.compress(pack(records), 1) if container else pack(records))
    return path


def write_thread(folder, pid, tid, references, container="", members=1, **header_fields):
    records = header(pid, tid, **header_fields) + to_records(references) + footer(tid)
    return write_records(folder, f"app.{tid}.0001", records, container, members)


def write_scattered(folder):
    """A trace whose addresses take about 150 KB in a store."""
    draw = random.Random(1)
    loads = [("L", draw.randrange(2**32), 8) for _ in range(38000)]
    return write_thread(folder, 1, 1, [step for load in loads for step in [("I", 16, 4), load]])


def write_modules(folder, modules):
    """`modules` lists (start, end, ELF address of start, path)."""
    rows = [
        f"{n:3}, {n:3}, {start:#018x}, {end:#018x}, 0x0, 0000, {base:#018x}, v#1,0, {path}\n"
        for n, (start, end, base, path) in enumerate(modules)
    ]
    (folder / "raw").mkdir(parents=True, exist_ok=True)
    heading = f"Module Table: version 5, count {len(rows)}\nColumns: id, containing_id, ...\n"
    (folder / "raw/modules.log").write_text(heading + "".join(rows))


def lackey_lines(references):
    return "".join(
        f"{'I ' if kind == 'I' else ' ' + kind} {address:08x},{size}\n"
        for kind, address, size in references
    )


def lackey_log(body, pid=77):
    """Lackey's banner and summary around a body."""
    instructions = sum(line.startswith("I ") for line in body.splitlines())
    return (
        f"=={pid}== Lackey, an example Valgrind tool\n{body}"
        f"=={pid}==   guest instrs:  {instructions:,}\n=={pid}== Exit code:       0\n"
    )
