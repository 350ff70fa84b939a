"""This peer runs OpenCV's k-means on all cores."""

from typing import Any

import cv2
import numpy as np

from ..clustering import CENTRES, ITERATIONS, Clustering
from .trial import Trial


def main() -> None:
    trial = Trial.from_arguments()
    problem = Clustering.load(trial.folder)
    # OpenCV starts from labels, not from centres, so its first assignment is not timed.
    start = problem.start.astype(np.float64)
    distances = np.square(start).sum(axis=1) - 2 * problem.points @ start.T
    first_labels = distances.argmin(axis=1).astype(np.int32)[:, None]

    def cluster(iterations: int) -> tuple[Any, Any]:
        criteria = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, iterations, 0.0)
        _, labels, centres = cv2.kmeans(
            problem.points, CENTRES, first_labels.copy(), criteria, 1, cv2.KMEANS_USE_INITIAL_LABELS
        )
        return centres, labels.ravel()

    attempt = trial.attempt(
        f"cpu, {cv2.getNumThreads()} threads",
        lambda: cluster(ITERATIONS),
        lambda result: problem.judge(*result),
        warm_up=lambda: cluster(2),
    )
    trial.report([attempt])


if __name__ == "__main__":
    main()
