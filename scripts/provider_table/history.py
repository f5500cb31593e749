"""What all the recorded releases of one provider say, and how the blanks that a source leaves are filled.

A set of releases is an integer with a bit for each of them, the oldest lowest.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from .release import Release, Row

Key = tuple[str, str, str]
ATTRIBUTE_STATES = ("required", "optional", "computed")
# Not all bindings have these kinds, so none is asked about them.
UNBOUND_KINDS = ("ephemeral", "function")


def numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split("."))


@dataclass(slots=True)
class PathHistory:
    """The releases in which one path has each state and each shape."""

    states: dict[str, int] = field(default_factory=dict)
    shapes: dict[str, int] = field(default_factory=dict)
    deprecated: int = 0

    def add(self, state: str, shape: str, releases: int) -> None:
        state, _, deprecated = state.partition(",")
        self.states[state] = self.states.get(state, 0) | releases
        if shape:
            self.shapes[shape] = self.shapes.get(shape, 0) | releases
        if deprecated:
            self.deprecated |= releases

    def present(self) -> int:
        return sum(self.states.values())

    def keep(self, releases: int) -> None:
        self.states = {state: having & releases for state, having in self.states.items()}
        self.shapes = {shape: having & releases for shape, having in self.shapes.items()}
        self.deprecated &= releases


class History:
    def __init__(self, versions: set[str]) -> None:
        """`versions` has every release that will be added."""
        self.versions = sorted(versions, key=numbers)
        self.bits = {version: 1 << position for position, version in enumerate(self.versions)}
        self.paths: dict[Key, PathHistory] = defaultdict(PathHistory)
        # The releases that were run, those known only from bindings, and those whose own shapes are known.
        self.run = self.bound = self.shaped = 0

    def merge(self, release: Release) -> None:
        """Replaces what is known of the release. To one that was run, bindings add only the shapes."""
        bit = self.bits[release.version]
        if release.is_from_bindings and bit & self.run:
            for row in release.rows if not bit & self.shaped else []:
                path = self.paths.get(row[:3])
                if path and row.shape and path.present() & bit:
                    path.shapes[row.shape] = path.shapes.get(row.shape, 0) | bit
        else:
            for path in self.paths.values() if bit & (self.run | self.bound) else []:
                path.keep(~bit)
            for row in self.without_plain_keys(release.rows) if release.is_from_bindings else release.rows:
                self.paths[row[:3]].add(row.state, row.shape, bit)
            self.bound = self.bound | bit if release.is_from_bindings else self.bound & ~bit
            self.run = self.run & ~bit if release.is_from_bindings else self.run | bit
        self.shaped |= bit

    def without_plain_keys(self, rows: list[Row]) -> Iterator[Row]:
        """Drops the keys of an attribute that may be a plain list of objects, which code can write as blocks.

        Bindings spell it like a nested attribute, which code cannot. Only the keys of a nested attribute have
        descriptions, and only they are listed by a release that was run.
        """
        with_required = {(*row[:2], row.path.rpartition(".")[0]) for row in rows if row.state.startswith("required")}
        closed: set[Key] = set()
        attributes: dict[Key, int] = {}
        for row in rows:
            key, parent = row[:3], (row.kind, row.type, row.path.rpartition(".")[0])
            if row.state == "documented":
                attributes.pop(key, None)
            elif parent in closed or parent in attributes and not self.was_run_with(key, attributes[parent]):
                closed.add(key)
            else:
                if row.state in ATTRIBUTE_STATES and row.shape not in ("string", "number", "bool"):
                    states = self.paths[key].states
                    attributes[key] = sum(states.get(state, 0) for state in ATTRIBUTE_STATES)
                # Bindings call a single block required as soon as something inside it is.
                is_doubtful = row.state == "required-block" and not row.shape and key in with_required
                if is_doubtful and not self.paths[key].states.get("required-block", 0) & self.run:
                    row = row._replace(state="block")
                yield row

    def was_run_with(self, key: Key, releases: int) -> bool:
        return key in self.paths and bool(self.paths[key].present() & releases & self.run)

    def forget_borrowed(self) -> None:
        """Undoes `borrow`, so that it is done afresh with the releases that are added."""
        for (kind, _, _), path in self.paths.items():
            if kind in UNBOUND_KINDS:
                path.keep(~self.bound)
            path.deprecated &= ~self.bound
            path.shapes = {shape: having & self.shaped for shape, having in path.shapes.items()}

    def respell(self) -> None:
        """Gives a read-only attribute, whose name was guessed from camel case, the name that another release has."""
        alike = defaultdict(list)
        for kind, name, path in self.paths:
            plain = re.sub(r"_(?=\d)|(?<=\d)_|_attribute\b|\b(fetch|get)_", "", path.replace("equal_to", "equals"))
            alike[kind, name, plain.lower()].append((kind, name, path))
        for keys in (keys for keys in alike.values() if len(keys) > 1):
            guessed = [key for key in keys if not self.paths[key].present() & ~self.guessing(key)]
            for key, known in zip(guessed, (key for key in keys if key not in guessed), strict=False):
                if not self.paths[key].present() & self.paths[known].present():
                    misspelt = self.paths.pop(key)
                    self.paths[known].add("computed", "", misspelt.present())
                    for shape, having in misspelt.shapes.items():
                        self.paths[known].add("computed", shape, having)

    def guessing(self, key: Key) -> int:
        return self.paths[key].states.get("computed", 0) & self.bound

    def borrow(self) -> None:
        """Fills in what a release's source does not show from the releases around it, by data/providers/README.md."""
        unshaped = self.grouped(self.run & ~self.shaped, self.shaped)
        bound = self.grouped(self.bound, self.run)
        for (kind, _, _), path in self.paths.items():
            if kind in UNBOUND_KINDS:
                for group, before, after in bound:
                    source = after or before or self.newest_before(group, self.run)
                    path.states = {it: has | group if has & source else has for it, has in path.states.items()}
            present = path.present()
            for group, before, after in bound if path.deprecated else []:
                if path.deprecated & (before or self.newest_before(group, self.run)):
                    path.deprecated |= 0 if after & present & ~path.deprecated else group & present
            for group, before, after in unshaped if path.shapes else []:
                sides = (before | after) & present
                for shape, having in path.shapes.items():
                    if sides and having & sides == sides:
                        path.shapes[shape] |= group & present

    def grouped(self, releases: int, sources: int) -> list[tuple[int, int, int]]:
        """The releases in groups, each with the nearest of `sources` before it and after it in its major, or 0."""
        groups: dict[tuple[int, int, int], int] = defaultdict(int)
        for version, bit in self.bits.items():
            if bit & releases:
                major = numbers(version)[0]
                near = sources & sum(it for other, it in self.bits.items() if numbers(other)[0] == major)
                later = near & ~(bit - 1)
                groups[major, self.newest_before(bit, near), later & -later] |= bit
        return [(group, before, after) for (_, before, after), group in groups.items()]

    @staticmethod
    def newest_before(releases: int, sources: int) -> int:
        return 1 << (sources & ((releases & -releases) - 1)).bit_length() >> 1

    def rows(self) -> Iterator[tuple[Row, str]]:
        """Each row in order, with its releases as text."""
        spell = cache(self.spell)
        for key, path in sorted(self.paths.items()):
            shapes = sorted({**path.shapes, "": ~sum(path.shapes.values())}.items())
            for state, having in sorted(path.states.items()):
                for suffix, part in (("", having & ~path.deprecated), (",deprecated", having & path.deprecated)):
                    for shape, shaped in shapes if part else []:
                        if part & shaped:
                            yield Row(*key, state + suffix, shape), spell(part & shaped)

    def spell(self, releases: int) -> str:
        """The runs of neighbouring releases, such as `3.0.0..4.67.0 5.16.0..5.100.0`."""
        runs = re.finditer("1+", f"{releases:b}"[::-1])
        return " ".join(f"{self.versions[run.start()]}..{self.versions[run.end() - 1]}" for run in runs)

    def parse(self, runs: str) -> int:
        ends = (run.split("..") for run in runs.split())
        return sum(2 * self.bits[last] - self.bits[first] for first, last in ends)
