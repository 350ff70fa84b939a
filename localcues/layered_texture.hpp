#pragma once
#include "core/cuda_executor.hpp"

namespace damascene::detail::cuda {

/// A `LayeredTexture` owns a layered cudaArray of floats, with a surface to write it and a texture
/// object to read it.
class LayeredTexture {
 public:
  explicit LayeredTexture(Context& context) : executor_(cuda_executor_of(context)) {}
  LayeredTexture(const LayeredTexture&) = delete;
  LayeredTexture& operator=(const LayeredTexture&) = delete;
  ~LayeredTexture() { release(); }

  /// Makes room for `needed` [layer][y][x]. The array may be larger, as making one is slow.
  void reserve(const Shape<3>& needed);
  cudaSurfaceObject_t surface() const { return surface_; }
  cudaTextureObject_t texture() const { return texture_; }

 private:
  void release() noexcept;

  CudaExecutor& executor_;
  Shape<3> shape_{};
  cudaArray_t array_ = nullptr;
  cudaSurfaceObject_t surface_ = 0;
  cudaTextureObject_t texture_ = 0;
};

}  // namespace damascene::detail::cuda
