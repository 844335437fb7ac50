#!/usr/bin/env python3
"""How much of the code gets the function and the loop depth that hpcstruct gives it.

Usage: structure_agreement.py HPCMEM DATA
DATA is the folder tests/data of HPCToolkit's repository, with bin/ and struct/.
"""
import re
import subprocess
import sys
import xml.etree.ElementTree as ElementTree
from pathlib import Path

# A function's entry address, and a loop depth.
Place = tuple[int, int]


def ranges_of(element: ElementTree.Element) -> list[range]:
    return [
        range(int(start, 16), int(end, 16))
        for start, end in re.findall(r"\[(\w+)-(\w+)\)", element.get("v", ""))
    ]


def collect(element: ElementTree.Element, place: Place, places: dict[int, Place]) -> None:
    if element.tag == "P":
        place = (ranges_of(element)[0].start, 0)
    elif element.tag == "L":
        place = (place[0], place[1] + 1)
    elif element.tag in ("S", "C"):
        places.update({byte: place for span in ranges_of(element) for byte in span})
    for child in element:
        collect(child, place, places)


def places_in(structure: bytes) -> dict[int, Place]:
    places: dict[int, Place] = {}
    collect(ElementTree.fromstring(structure), (0, 0), places)
    return places


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    hpcmem, data = sys.argv[1], Path(sys.argv[2])
    scores = []
    for path in sorted(data.glob("struct/*-x86_64-*.hpcstruct")):
        theirs = places_in(path.read_bytes())
        ours = places_in(
            subprocess.check_output([hpcmem, "struct", "-q", data / "bin" / path.stem])
        )
        scores.append((sum(ours.get(byte) == place for byte, place in theirs.items()), len(theirs)))
        print(f"{scores[-1][0] / scores[-1][1]:7.2%}  {path.stem}")
    if not scores:
        sys.exit(f"{data}: no x86-64 structure files in struct/")
    agreeing, total = map(sum, zip(*scores))
    print(f"{agreeing / total:7.2%}  of {total:,} instruction bytes in {len(scores)} binaries")


if __name__ == "__main__":
    main()
