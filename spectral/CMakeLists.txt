damascene_add_module(spectral
  SOURCES affinity.cpp global_cue.cpp spb.cpp spectral_cpu.cpp
  CUDA_SOURCES spectral_cuda.cu
  EXPOSES core eigensolver
  USES contours)
