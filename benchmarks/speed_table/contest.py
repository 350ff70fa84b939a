"""This module ranks us among peers. Each runs in its own process, as it may crash or hang."""

import importlib.util
import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .bench import Bench, ProgramError, run
from .table import Row

# A peer gets this much extra time for a cold import and for compiling kernels.
START_SECONDS = 60


@dataclass(frozen=True)
class Peer:
    name: str
    library: str
    program: str
    """The program is the name of a module in `peers`."""
    needs_gpu: bool = False


def run_peer(bench: Bench, peer: Peer, folder: Path) -> Row:
    """Runs a peer on the problem in `folder`, and returns its row."""
    if peer.needs_gpu and bench.why_no_gpu:
        return Row(peer.name, "ms", status="skipped: no GPU")
    if importlib.util.find_spec(peer.library) is None:
        return Row(peer.name, "ms", status=f"skipped: {peer.library} is not installed")
    command = [sys.executable, "-m", f"speed_table.peers.{peer.program}", folder, bench.backend]
    try:
        run(
            [*command, bench.peer_seconds],
            timeout=START_SECONDS + 4 * bench.peer_seconds,
            directory=Path(__file__).parents[1],
        )
    except ProgramError as error:
        return Row(peer.name, "ms", status=f"failed: {error}")
    result = folder / "result.json"
    fields = json.loads(result.read_text())
    result.unlink()
    return Row(peer.name, "ms", **fields)


def lead_over_best(work: str, ours: Row, peers: Sequence[Row], target: float | None) -> Row:
    """A peer that was stopped counts with the time that it had, which it would have exceeded."""
    times = {peer: peer.value for peer in peers if peer.value is not None}
    if ours.value is None or not times:
        return Row(work, "×", status="skipped: nothing to compare", at_least=target)
    best = min(times, key=times.__getitem__)
    notes = best.work
    if absent := [peer.work for peer in peers if peer not in times]:
        notes += f"; without {', '.join(absent)}"
    lead = times[best] / ours.value
    return Row(work, "×", lead, is_lower_bound=best.is_lower_bound, at_least=target, notes=notes)
