"""Reads and writes stores with h5py, as hdf5-schemas/trace-store.md specifies them."""
import re
import zlib

import h5py
import numpy
from harness import ROOT

SPECIFICATION = (ROOT / "hdf5-schemas/trace-store.md").read_text()
TRACK_FIELDS = ["order_bytes", "summary_bytes", "column_bytes", "packed_bytes"]
KINDS = dict(zip(["fetch", "load", "store", "modify", "prefetch", "code prefetch"], "ILSMPC"))


def specified_fields():
    """Each dataset's fields, from the tables under the specification's headings."""
    sections = re.findall(r"^### `(\w+)`\n(.*?)(?=^#|\Z)", SPECIFICATION, re.MULTILINE | re.DOTALL)
    return {
        name: [
            field
            for cell in re.findall(r"^\| (`.*?) \|", body, re.MULTILINE)
            for field in re.findall(r"`(\w+)`", cell)
        ]
        for name, body in sections
    }


def specified_reader():
    """The functions of the specification's example program, by name."""
    names = {}
    exec(re.search(r"```python\n(.*?)```", SPECIFICATION, re.DOTALL)[1], names)
    return names


def open_parts(store):
    for path in sorted(store.iterdir()):
        with h5py.File(path, "r") as part:
            yield part


def references(store, reader=None):
    """All of them, in the order of the parts, and in the form of traces.py."""
    read = (reader or specified_reader())["references"]
    return [
        (KINDS[kind], address, size)
        for part in open_parts(store)
        for segment in part["segments"]
        for kind, address, size in read(part, segment)
    ]


def stored_track(track):
    checked = len(track).to_bytes(4, "little") + track
    return zlib.crc32(checked).to_bytes(4, "little") + checked


def write_part(path, tables, tracks):
    """A store of one part, whose tracks do not fill an HDF5 chunk."""
    with h5py.File(path, "w") as part:
        part.attrs.update(
            kind=numpy.bytes_("hpcmem trace"),
            set=numpy.bytes_("test"),
            version=3,
            part=0,
            parts=1,
            complete=1,
        )
        datasets = {
            "text": (numpy.zeros(1, "u1"), 2048),
            "names": (numpy.zeros(0, "u1"), 2048),
            "words": (numpy.zeros(0, "<u4"), 2**16),
            "tracks": (numpy.frombuffer(tracks, "u1"), 2**16),
        }
        for name, fields in specified_fields().items():
            rows = [tuple(row.get(field, 0) for field in fields) for row in tables.get(name, [])]
            datasets[name] = (numpy.array(rows, [(field, "<u8") for field in fields]), 2048)
        for name, (data, length) in datasets.items():
            part.create_dataset(
                name, data=data, chunks=(length,), maxshape=(None,), shuffle=True, compression=1
            )
