damascene_add_module(kmeans
  SOURCES kmeans.cpp lloyd.cpp lloyd_cpu.cpp lloyd_plan.cpp
  CUDA_SOURCES lloyd_cuda.cu resident_cuda.cu
  EXPOSES core)
