damascene_add_module(learned
  SOURCES learned_cue.cpp learned_pb.cpp networks.cpp
  CUDA_SOURCES learned_cuda.cu
  EXPOSES core localcues
  USES contours network)
