damascene_add_module(kmeans
  SOURCES kmeans.cpp lloyd.cpp lloyd_cpu.cpp lloyd_plan.cpp seeding.cpp seeding_cpu.cpp
  CUDA_SOURCES lloyd_cuda.cu resident_cuda.cu seeding_cuda.cu sieve_cuda.cu
  EXPOSES core)
