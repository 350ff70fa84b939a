damascene_add_room(spectral
  SOURCES affinity.cpp global_cue.cpp spb.cpp spectral_cpu.cpp
  CUDA_SOURCES spectral_cuda.cu
  EXPOSES core eigensolver
  USES contours)
