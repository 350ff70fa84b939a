// A toolkit that cannot compile this file cannot build Damascene.
#include <cmath>
#include <span>

#if !__has_include(<cublas_v2.h>) || !__has_include(<cusolverDn.h>)
#error the toolkit lacks the headers of cuBLAS or cuSOLVER
#endif

__global__ void take_root(float* value) {
  *value = std::sqrt(*value);
}
