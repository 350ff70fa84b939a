// Starts CUDA and no more: the floor under any fresh process that uses the card.
#include <cuda_runtime_api.h>

int main() {
  return cudaFree(nullptr) == cudaSuccess ? 0 : 1;
}
