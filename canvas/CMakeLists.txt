damascene_add_room(canvas
  SOURCES canvas.cpp image_check.cpp
  CUDA_SOURCES canvas_cuda.cu
  USES core regions)
