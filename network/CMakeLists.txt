damascene_add_room(network
  SOURCES convolution_cpu.cpp convolution_plan.cpp forward.cpp network.cpp optimiser.cpp
  CUDA_SOURCES convolution_cuda.cu network_cuda.cu
  USES core)
