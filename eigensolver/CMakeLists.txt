damascene_add_room(eigensolver
  SOURCES block_algebra_cpu.cpp chebyshev.cpp coarse.cpp eigensolver.cpp lobpcg.cpp plans.cpp
    products_cpu.cpp rayleigh_ritz.cpp stencil.cpp two_level.cpp
  CUDA_SOURCES block_algebra_cuda.cu cuda_libraries.cpp graph_ops_cuda.cu sparse_cuda.cu
    stencil_cuda.cu
  PUBLIC damascene::core
  PRIVATE Eigen3::Eigen)

if(DAMASCENE_WITH_CUDA)
  # cuBLAS and cuSOLVER are loaded on first use, from the toolkit that the build used.
  target_link_libraries(damascene_eigensolver PRIVATE ${CMAKE_DL_LIBS})
  target_link_options(damascene_eigensolver INTERFACE
    "$<HOST_LINK:LINKER:-rpath,${CUDAToolkit_LIBRARY_DIR}>")
endif()
