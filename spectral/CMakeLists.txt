damascene_add_room(spectral
  SOURCES affinity.cpp spb.cpp spectral_cpu.cpp
  CUDA_SOURCES spectral_cuda.cu
  PUBLIC damascene::core damascene::eigensolver)
