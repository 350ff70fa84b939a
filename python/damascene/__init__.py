"""Damascene finds boundaries with small networks or with gPb, on a GPU or the CPU.

The two main calls are these::

    boundaries = damascene.detect(image)
    labels = damascene.segment(image, regions=20)

Functions take NumPy, PyTorch or CuPy arrays and return the same kind. Arrays on a GPU stay there,
and the work is ordered on their current stream. Host arrays go to the GPU too, unless there is none
or `backend="cpu"` is given. Calls release the GIL.

`Model.save("x.onnx")` exports a pixel network, and `damascene.torch` gives it as a PyTorch module.

A bad argument raises `ValueError`, a bad file `OSError`, too little memory `MemoryError`, and a
failure of CUDA `RuntimeError`.
"""

from . import _native
from ._contours import (
    add_cue,
    keep_on_contours,
    max_over_orientations,
    orient_edges,
    suppress_nonmaxima,
    thin_to_skeleton,
    weigh_cues,
)
from ._detector import Detector, Report, detect, segment
from ._drawing import Stroke, draw_outline, trace_strokes
from ._files import (
    Georeference,
    count_pages,
    read_georeference,
    read_image,
    read_scribbles,
    write_map,
)
from ._kmeans import KMeansResult, assign_clusters, kmeans
from ._learned import learned_pb
from ._localcues import (
    filter_responses,
    find_textons,
    fit_parabolas,
    half_disc_gradients,
    local_cues,
    quantise,
    to_gray,
    to_lab,
)
from ._models import Model, load_model
from ._outlines import (
    BorderLine,
    Polygon,
    RegionGraph,
    RegionStatistics,
    adjacent_regions,
    measure_regions,
    trace_borders,
    trace_polygons,
)
from ._pool import DetectorPool
from ._regions import Hierarchy, build_hierarchy
from ._results import plot, table
from ._scoring import Annotation, CurvePoint, Scores, match_boundaries, score
from ._spectral import (
    EigenResult,
    StencilGraph,
    intervening_contour,
    rescale_eigenvectors,
    smallest_eigenpairs,
    spectral_pb,
)
from ._training import Trainer
from ._vector_files import (
    write_borders,
    write_polygons,
    write_region_table,
    write_strokes,
)

__version__: str = _native.version
__all__ = [
    "Annotation",
    "BorderLine",
    "CurvePoint",
    "Detector",
    "DetectorPool",
    "EigenResult",
    "Georeference",
    "Hierarchy",
    "KMeansResult",
    "Model",
    "Polygon",
    "RegionGraph",
    "RegionStatistics",
    "Report",
    "Scores",
    "StencilGraph",
    "Stroke",
    "Trainer",
    "add_cue",
    "adjacent_regions",
    "assign_clusters",
    "build_hierarchy",
    "count_pages",
    "detect",
    "draw_outline",
    "filter_responses",
    "find_textons",
    "fit_parabolas",
    "half_disc_gradients",
    "intervening_contour",
    "keep_on_contours",
    "kmeans",
    "learned_pb",
    "load_model",
    "local_cues",
    "match_boundaries",
    "max_over_orientations",
    "measure_regions",
    "orient_edges",
    "plot",
    "quantise",
    "read_georeference",
    "read_image",
    "read_scribbles",
    "rescale_eigenvectors",
    "score",
    "segment",
    "smallest_eigenpairs",
    "spectral_pb",
    "suppress_nonmaxima",
    "table",
    "thin_to_skeleton",
    "to_gray",
    "to_lab",
    "trace_borders",
    "trace_polygons",
    "trace_strokes",
    "weigh_cues",
    "write_borders",
    "write_map",
    "write_polygons",
    "write_region_table",
    "write_strokes",
]
