damascene_add_room(regions
  SOURCES arcs.cpp cracks.cpp cuts.cpp hierarchy.cpp merging.cpp outlines.cpp statistics.cpp ucm.cpp
    watershed.cpp
  CUDA_SOURCES regions_cuda.cu
  EXPOSES core)
