damascene_add_module(regions
  SOURCES cracks.cpp cuts.cpp drawing.cpp flood_cpu.cpp hierarchy.cpp merging.cpp outlines.cpp
    region_graph.cpp silhouette.cpp simplify.cpp statistics.cpp superpixel_pieces.cpp superpixels.cpp
    ucm.cpp watershed.cpp
  CUDA_SOURCES flood_cuda.cu regions_cuda.cu
  EXPOSES core)
