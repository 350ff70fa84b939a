damascene_add_module(network
  SOURCES backend_cpu.cpp graph.cpp pass.cpp trainer.cpp
    convolution/forward_cpu.cpp convolution/gradient_cpu.cpp convolution/plans.cpp
  CUDA_SOURCES backend_cuda.cu convolution/forward_cuda.cu convolution/gradient_cuda.cu
  USES core
  LINKS Eigen3::Eigen)
