damascene_add_module(input
  SOURCES alpha_census.cpp levels.cpp plausibility.cpp prepare.cpp provenance.cpp stored_image.cpp
    transfer_curve.cpp working_size.cpp
  CUDA_SOURCES input_cuda.cu
  EXPOSES core
  USES text)
