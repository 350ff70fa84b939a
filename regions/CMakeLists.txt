damascene_add_module(regions
  SOURCES cracks.cpp cuts.cpp flood_cpu.cpp hierarchy.cpp merging.cpp outlines.cpp
    region_graph.cpp silhouette.cpp simplify.cpp statistics.cpp superpixel_pieces.cpp superpixels.cpp
    ucm.cpp watershed.cpp
    selection/evidence.cpp selection/leaf_graph.cpp selection/selection.cpp
    strokes/beziers.cpp strokes/outline.cpp strokes/smoothing.cpp strokes/snapping.cpp
    strokes/strokes.cpp strokes/tracing.cpp
  CUDA_SOURCES flood_cuda.cu regions_cuda.cu
  EXPOSES core)
