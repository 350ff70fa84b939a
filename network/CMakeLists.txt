damascene_add_module(network
  SOURCES backend_cpu.cpp graph.cpp pass.cpp trainer.cpp windows.cpp
    convolution/forward_cpu.cpp convolution/gradient_cpu.cpp convolution/linear.cpp
    convolution/plans.cpp convolution/strips.cpp transformer/attention_cpu.cpp transformer/layer_norm_cpu.cpp
    integers/convolution_cpu.cpp integers/formats.cpp integers/integer_pass.cpp
    integers/patches_cpu.cpp integers/ranges.cpp
  CUDA_SOURCES backend_cuda.cu convolution/forward_cuda.cu convolution/gradient_cuda.cu
    transformer/attention_cuda.cu transformer/layer_norm_cuda.cu
  USES core
  LINKS Eigen3::Eigen)

if(DAMASCENE_WITH_CUDA)
  # Only code for sm_90a may use warpgroups. It runs on no later GPU, which the PTX then serves.
  set(architectures ${CMAKE_CUDA_ARCHITECTURES})
  list(TRANSFORM architectures REPLACE "^90-real$" "90a-real")
  list(TRANSFORM architectures REPLACE "^90$" "90a-real;90-virtual")
  set_target_properties(damascene_network PROPERTIES CUDA_ARCHITECTURES "${architectures}")
endif()
