damascene_add_room(canvas
  SOURCES canvas.cpp
  CUDA_SOURCES canvas_cuda.cu
  USES core regions)
