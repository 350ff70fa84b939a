damascene_add_module(network
  SOURCES convolution_cpu.cpp convolution_plan.cpp forward.cpp graph.cpp graph_arena.cpp
    graph_cpu.cpp graph_tiles.cpp graph_tuner.cpp graph_weights.cpp layer_plan.cpp
    matrix_product_cpu.cpp network.cpp optimiser.cpp
  CUDA_SOURCES convolution_cuda.cu graph_cuda.cu matrix_product_cuda.cu network_cuda.cu
  USES core
  LINKS Eigen3::Eigen)
