damascene_add_room(kmeans
  SOURCES kmeans.cpp lloyd.cpp lloyd_cpu.cpp
  CUDA_SOURCES lloyd_cuda.cu
  PUBLIC damascene::core)
