damascene_add_module(eigensolver
  SOURCES block_algebra_cpu.cpp chebyshev.cpp coarse.cpp coarse_tiles.cpp csr.cpp eigensolver.cpp
    host_graph.cpp lobpcg.cpp plans.cpp products_cpu.cpp rayleigh_ritz.cpp shifted_inverse.cpp
    small_dense.cpp stencil.cpp tiny_eigenvalues.cpp two_level.cpp
  CUDA_SOURCES coarse_cuda.cu combine_cuda.cu cuda_libraries.cpp gram_cuda.cu graph_ops_cuda.cu
    sparse_cuda.cu stencil_cuda.cu tiles_cuda.cu unattended_cuda.cu
  EXPOSES core
  LINKS Eigen3::Eigen)

if(DAMASCENE_WITH_CUDA)
  # cuBLAS and cuSOLVER are loaded on first use, from the toolkit that the build used.
  target_link_libraries(damascene_eigensolver PRIVATE ${CMAKE_DL_LIBS})
  if(NOT DAMASCENE_WHEEL_NOTICES)
    target_link_options(damascene_eigensolver INTERFACE
      "$<HOST_LINK:LINKER:-rpath,${CUDAToolkit_LIBRARY_DIR}>")
  endif()
endif()
