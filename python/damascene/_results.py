"""These functions set the benchmark's results beside each other, as a paper does."""

import os
from collections.abc import Iterable, Mapping
from typing import Literal, TypeAlias

from . import _native
from ._scoring import Protocol, Scores, stored_files
from ._warnings import warn

Path: TypeAlias = str | os.PathLike[str]
Results: TypeAlias = (
    Path | Mapping[str, Scores | Path] | Iterable[Path | Mapping[str, Scores | Path]]
)
"""A path is a result folder, a published `NAME_bdry.txt`, or a folder of either. A mapping gives
single results their names."""


def _named(name: str, given: Scores | Path) -> _native.Result:
    if isinstance(given, Scores):
        found = [_native.result_in(".", stored_files(given))]
    else:
        found = _native.read_results(os.fspath(given))
    if len(found) > 1:
        raise ValueError(f"{given} holds {len(found)} results, so it cannot be named {name!r}")
    found[0].name = name
    return found[0]


def _results(given: Results) -> list[_native.Result]:
    if isinstance(given, str | os.PathLike):
        return _native.read_results(os.fspath(given))
    if isinstance(given, Mapping):
        return [_named(str(name), one) for name, one in given.items()]
    if isinstance(given, Scores):
        raise ValueError("scores need a name: give {'name': scores}")
    return [result for one in given for result in _results(one)]


def _text(text: str, warnings: list[str]) -> str:
    for message in warnings:
        warn(message)
    return text


def table(
    results: Results,
    *,
    format: Literal["markdown", "latex", "csv"] = "markdown",
    against: str | None = None,
    protocol: Protocol = "bsds",
    side_by_side: bool = False,
) -> str:
    """Returns a row for each result, with the best marked, as `damascene table` prints it.

    Our own results get a 95 % bootstrap interval for ODS. Results on different images, or by
    different protocols or settings, are labelled so and are not marked against each other.

    Args:
        results: Such as `[{"Ours": scores}, "published-curves"]`.
        format: LaTeX's is a `tabular` that needs no package.
        against: Each row also gets its ODS less this result's, with a paired interval.
        protocol: Published curves are taken to be on this benchmark's test set.
        side_by_side: Gives each data set and protocol a group of columns, and each name one row.
    """
    return _text(*_native.table(_results(results), format, against or "", protocol, side_by_side))


def plot(
    results: Results, *, title: str = "", human: bool | None = None, protocol: Protocol = "bsds"
) -> str:
    """Returns the text of an SVG of precision against recall, as `damascene plot` writes it.

    Args:
        results: As for `table`.
        title: It stands above the plot.
        human: Draws the point of BSDS's human subjects. By default it does so for results on BSDS.
        protocol: Published curves are taken to be on this benchmark's test set.
    """
    return _text(*_native.plot(_results(results), title, human, protocol))
