damascene_add_room(contours
  SOURCES contours.cpp edges.cpp fields.cpp refined_field.cpp skeleton.cpp
  CUDA_SOURCES contours_cuda.cu
  EXPOSES core)
