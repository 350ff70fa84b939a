"""Run these tests with `python3 -m unittest discover -s benchmarks`."""

import itertools
import unittest
from pathlib import Path

import numpy as np

from .contest import lead_over_best
from .eigenproblem import Eigenproblem, accuracy_of, normalised_matrix
from .peers.trial import Attempt, Trial
from .table import Row


class EigenproblemTest(unittest.TestCase):
    def setUp(self) -> None:
        height, width = 5, 3
        # On so narrow a grid, (0, 2) and (1, -1) lie on the same diagonal.
        offsets = [(0, 1), (0, 2), (1, -1), (1, 0), (2, 2), (-3, 1)]
        weights = np.random.default_rng(1).random((len(offsets), height, width))
        links = 0.5 * np.eye(height * width)
        for (k, (dy, dx)), y, x in itertools.product(enumerate(offsets), range(5), range(3)):
            if 0 <= y + dy < height and 0 <= x + dx < width:
                here, there = y * width + x, (y + dy) * width + x + dx
                links[here, there] = links[there, here] = weights[k, y, x]
            else:
                weights[k, y, x] = np.nan
        self.degrees = links.sum(axis=1)
        self.dense = links / np.sqrt(np.outer(self.degrees, self.degrees))
        self.matrix, self.root_degrees = normalised_matrix(weights, offsets, 0.5)

    def test_the_matrix_is_the_one_built_link_by_link(self) -> None:
        np.testing.assert_allclose(self.matrix.toarray(), self.dense)
        np.testing.assert_allclose(self.root_degrees**2, self.degrees)

    def test_only_distinct_eigenvectors_are_accurate_enough(self) -> None:
        values, vectors = np.linalg.eigh(np.eye(len(self.dense)) - self.dense)
        exact = accuracy_of(self.matrix, 3 * vectors[:, [2, 0, 1]])
        np.testing.assert_allclose(exact.eigenvalues, values[:3], atol=1e-12)
        judge = Eigenproblem(self.matrix, values[:3]).judge
        self.assertTrue(judge(vectors[:, :3])[0])
        self.assertFalse(judge(vectors[:, [0, 1, 1]])[0])
        self.assertFalse(judge(vectors[:, :3] + vectors[:, -3:])[0])


class RankingTest(unittest.TestCase):
    def test_a_peer_counts_with_its_fastest_accurate_form(self) -> None:
        trial = Trial(Path(), "cpu", 3)
        wrong = trial.attempt("wrong", lambda: 0, lambda _: (False, "far off"))
        broken = trial.attempt("broken", lambda: 1 / 0, lambda _: (True, ""))
        finished = [Attempt("slow", (9.0,)), Attempt("fast", (4.0, 5.0, 60.0))]
        self.assertEqual(trial.best([wrong, *finished, broken]), {"value": 5, "notes": "fast"})
        self.assertEqual(trial.best([wrong])["status"], "failed: not accurate enough")
        self.assertIn("ZeroDivisionError", str(trial.best([broken])["status"]))

    def test_a_stopped_peer_gives_a_lower_bound(self) -> None:
        trial = Trial(Path(), "cpu", -1)
        stopped = trial.attempt("slow", trial.check_time, lambda _: (True, ""))
        self.assertIs(trial.best([stopped])["is_lower_bound"], True)

        peers = [Row("A", "ms", 50, is_lower_bound=True), Row("B", status="failed: no GPU")]
        lead = lead_over_best("Lead", Row("Ours", "ms", 10), peers, 10)
        self.assertEqual(lead.as_markdown(), "| Lead | over 5.00× | ≥ 10× |  |  | A; without B |")

    def test_the_lead_is_over_the_fastest_peer(self) -> None:
        peers = [Row("A", "ms", 500, is_lower_bound=True), Row("B", "ms", 40), Row("C", "ms", 90)]
        for target, met in ((3, True), (10, False)):
            lead = lead_over_best("Lead", Row("Ours", "ms", 10), peers, target)
            self.assertEqual((lead.value, lead.met, lead.notes), (4, met, "B"))
