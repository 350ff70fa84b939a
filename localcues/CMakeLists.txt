damascene_add_module(localcues
  SOURCES colour.cpp disc.cpp filter_bank.cpp gradients.cpp gradients_cpu.cpp gradients_plan.cpp
    image_cues.cpp localcues.cpp parabola.cpp parabola_cpu.cpp parabola_plan.cpp texton_samples.cpp
    textons.cpp textons_cpu.cpp
  CUDA_SOURCES colour_cuda.cu gradients_cuda.cu layered_texture.cpp parabola_cuda.cu textons_cuda.cu
  EXPOSES core
  USES kmeans)
