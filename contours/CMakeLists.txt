damascene_add_room(contours
  SOURCES contours.cpp edges.cpp skeleton.cpp
  CUDA_SOURCES contours_cuda.cu
  PUBLIC damascene::core)
