damascene_add_module(contours
  SOURCES contours.cpp edges.cpp fields.cpp refined_field.cpp skeleton.cpp
  CUDA_SOURCES contours_cuda.cu ridges_cuda.cu skeleton_cuda.cu
  EXPOSES core)
