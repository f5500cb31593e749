"""What one release of a provider says about its schema."""

from typing import NamedTuple

MAX_DEPTH = 6


class Row(NamedTuple):
    """One path inside a type. data/providers/README.md lists the values of each field."""

    kind: str
    type: str
    path: str
    state: str
    shape: str


class Release(NamedTuple):
    provider: str
    version: str
    rows: list[Row]
    is_from_bindings: bool
