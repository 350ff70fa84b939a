#include "layered_texture.hpp"

#include <fmt/format.h>

namespace damascene::detail::cuda {
namespace {

std::size_t bytes_of(const Shape<3>& shape) {
  return sizeof(float) * shape[0] * shape[1] * shape[2];
}

}  // namespace

void LayeredTexture::reserve(const Shape<3>& needed) {
  Shape<3> shape{};
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] = max(shape_[axis], needed[axis]);
  if (shape == shape_) return;
  // The array grows to serve portrait and landscape images in turn, but not to span
  // two long strips.
  if (bytes_of(shape) > 2 * max(bytes_of(needed), bytes_of(shape_))) shape = needed;

  executor_.synchronize();  // Waiting also makes the GPU current.
  release();
  executor_.check_budget(bytes_of(shape));
  const cudaChannelFormatDesc format =
      cudaCreateChannelDesc(32, 0, 0, 0, cudaChannelFormatKindFloat);
  const cudaExtent extent{static_cast<std::size_t>(shape[2]), static_cast<std::size_t>(shape[1]),
                          static_cast<std::size_t>(shape[0])};
  executor_.check(
      cudaMalloc3DArray(&array_, &format, extent, cudaArrayLayered | cudaArraySurfaceLoadStore),
      fmt::format("parabola: allocating a cudaArray of {} bytes", bytes_of(shape)));

  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeArray;
  resource.res.array.array = array_;
  cudaTextureDesc reading{};
  reading.addressMode[0] = reading.addressMode[1] = cudaAddressModeClamp;
  reading.filterMode = cudaFilterModePoint;
  reading.readMode = cudaReadModeElementType;
  executor_.check(cudaCreateSurfaceObject(&surface_, &resource), "parabola: making a surface");
  executor_.check(cudaCreateTextureObject(&texture_, &resource, &reading, nullptr),
                  "parabola: making a texture");
  shape_ = shape;
  executor_.count_allocation(bytes_of(shape_));
}

void LayeredTexture::release() noexcept {
  if (array_ == nullptr) return;
  executor_.drain();
  if (texture_ != 0) cudaDestroyTextureObject(std::exchange(texture_, 0));
  if (surface_ != 0) cudaDestroySurfaceObject(std::exchange(surface_, 0));
  cudaFreeArray(std::exchange(array_, nullptr));
  executor_.count_release(bytes_of(std::exchange(shape_, {})));
}

}  // namespace damascene::detail::cuda
