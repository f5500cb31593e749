"""Reads and writes the three files in data/providers, which data/providers/README.md describes."""

import gzip
import itertools
import zlib
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from .history import History
from .release import Release

DATA = Path(__file__).resolve().parents[2] / "data" / "providers"
# tfcheck inflates a whole gzip member to read one type, so members are kept small.
MEMBER_BYTES = 32_000
TYPES_PER_MEMBER = 12


def listed() -> dict[str, list[str]]:
    """For each provider: its releases, those of them that come from bindings, and those that borrow their shapes."""
    rows = (line.split("\t") for line in (DATA / "releases.tsv").read_text().splitlines()[1:])
    return {provider: columns for provider, *columns in rows}


def record(releases: list[Release]) -> None:
    """Merges the releases into the table."""
    added = defaultdict(set)
    for release in releases:
        added[release.provider].add(release.version)
    histories = load(added)
    # What was run comes first, since it helps to read bindings.
    for release in sorted(releases, key=lambda release: release.is_from_bindings):
        histories[release.provider].merge(release)
    for history in histories.values():
        history.respell()
        history.borrow()
    save(histories)


def load(added: dict[str, set[str]]) -> dict[str, History]:
    """The table without what its releases borrow, and with room for those in `added`."""
    histories = {provider: History(versions) for provider, versions in added.items()}
    for provider, (recorded, bound, unshaped) in listed().items():
        history = histories[provider] = History({*recorded.split(), *added.get(provider, [])})
        known = sum(history.bits[version] for version in recorded.split())
        history.bound = known & history.parse(bound)
        history.run, history.shaped = known & ~history.bound, known & ~history.parse(unshaped)

    @cache
    def parse(provider: str, runs: str) -> int:
        history = histories[provider]
        return history.parse(runs) & (history.run | history.bound)

    for line in gzip.decompress((DATA / "schemas.tsv.gz").read_bytes()).decode().splitlines():
        provider, kind, name, path, state, shape, runs = line.split("\t")
        histories[provider].paths[kind, name, path].add(state, shape, parse(provider, runs))
    for history in histories.values():
        history.forget_borrowed()
    return histories


def lines(histories: dict[str, History]) -> Iterator[tuple[str, str]]:
    """Each row as the key of its type and its line of text, in order."""
    for provider, history in sorted(histories.items()):
        for row, runs in history.rows():
            yield f"{provider}\t{row.kind}\t{row.type}", "\t".join([provider, *row, runs]) + "\n"


def save(histories: dict[str, History]) -> None:
    members: list[tuple[str, bytearray]] = []
    for key, group in itertools.groupby(lines(histories), lambda line: line[0]):
        text = "".join(line for _, line in group).encode()
        # Most cuts depend on a type's name alone, so that a new release leaves most members as they are.
        is_cut = zlib.crc32(key.encode()) % TYPES_PER_MEMBER == 0
        if not members or is_cut or len(members[-1][1]) + len(text) > MEMBER_BYTES:
            members.append((key, bytearray()))
        members[-1][1].extend(text)
    packed, index = bytearray(), "provider\tkind\ttype\toffset\n"
    for key, member in members:
        index += f"{key}\t{len(packed)}\n"
        packed += zlib.compress(member, 9, wbits=31)
    releases = "provider\trecorded\tfrom bindings\twith borrowed shapes\n"
    for provider, history in sorted(histories.items()):
        columns = [
            " ".join(history.versions),
            history.spell(history.bound),
            history.spell(history.run & ~history.shaped),
        ]
        releases += "\t".join([provider, *columns]) + "\n"
    (DATA / "schemas.tsv.gz").write_bytes(packed)
    (DATA / "index.tsv").write_bytes(index.encode())
    (DATA / "releases.tsv").write_bytes(releases.encode())
