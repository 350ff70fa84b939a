"""This peer runs Lloyd's algorithm in PyTorch, in float32 and with no device sync in the loop."""

from collections.abc import Callable
from typing import Any

import torch

from ..clustering import CENTRES, ITERATIONS, Clustering
from .trial import Attempt, Trial


def sum_by_index(rows: Any, labels: Any) -> Any:
    return rows.new_zeros((CENTRES, rows.shape[1])).index_add_(0, labels, rows)


def sum_by_product(rows: Any, labels: Any) -> Any:
    one_hot = rows.new_zeros((rows.shape[0], CENTRES)).scatter_(1, labels[:, None], 1.0)
    return one_hot.T @ rows


def lloyd(points: Any, centres: Any, sum_clusters: Callable[[Any, Any], Any]) -> tuple[Any, Any]:
    # With a column of ones, one product gives the distances and one sum also counts the points.
    rows = torch.cat([points, points.new_ones((points.shape[0], 1))], dim=1)
    for _ in range(ITERATIONS):
        terms = torch.cat([-2 * centres, centres.square().sum(dim=1, keepdim=True)], dim=1)
        labels = (rows @ terms.T).argmin(dim=1)
        sums = sum_clusters(rows, labels)
        sizes = sums[:, -1:]
        centres = torch.where(sizes > 0, sums[:, :-1] / sizes, centres)
    if points.is_cuda:
        torch.cuda.synchronize()
    return centres, labels


def main() -> None:
    trial = Trial.from_arguments()
    problem = Clustering.load(trial.folder)
    points = torch.from_numpy(problem.points).to(trial.device)
    start = torch.from_numpy(problem.start).to(trial.device)

    def attempt(form: str, sum_clusters: Callable[[Any, Any], Any]) -> Attempt:
        def cluster() -> tuple[Any, Any]:
            return lloyd(points, start, sum_clusters)

        return trial.attempt(
            f"{trial.device}, {form}",
            cluster,
            lambda result: problem.judge(*(part.cpu().numpy() for part in result)),
            warm_up=cluster,
        )

    with torch.inference_mode():
        forms = {"`index_add_`": sum_by_index, "one-hot product": sum_by_product}
        trial.report([attempt(form, sum_clusters) for form, sum_clusters in forms.items()])


if __name__ == "__main__":
    main()
