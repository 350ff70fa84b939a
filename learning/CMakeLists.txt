damascene_add_room(learning
  SOURCES convolution_cpu.cpp convolution_plan.cpp forward.cpp learner.cpp network.cpp
  CUDA_SOURCES convolution_cuda.cu learning_cuda.cu
  PUBLIC damascene::core)
