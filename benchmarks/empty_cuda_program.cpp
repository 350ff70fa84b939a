// This program only starts CUDA, so its time is a lower bound for any process that uses the GPU.
#include <cuda_runtime_api.h>

int main() {
  return cudaFree(nullptr) == cudaSuccess ? 0 : 1;
}
