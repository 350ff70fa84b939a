#include "core/fill.hpp"
#include "core/for_each.cuh"
#include "strided_copy.hpp"

namespace damascene::detail {
namespace cuda {

DAMASCENE_INSTANTIATE_FOR_EACH(CopyElement);
DAMASCENE_INSTANTIATE_FOR_EACH(Fill);

__global__ void empty_kernel() {}

}  // namespace cuda

const void* probe_kernel() {
  return reinterpret_cast<const void*>(cuda::empty_kernel);
}

}  // namespace damascene::detail
