#pragma once
#include "core/parallel.hpp"
#include "network/operator.hpp"

namespace damascene::detail::ops {

/// `Unfold` begins a graph with the images' patches as [ky][kx][band], which is known as im2col. An
/// image has too few bands to fill a tile, so its first convolution is this and a 1x1 convolution.
struct Unfold {
  static constexpr const char* name = "unfold";
  int bands, kernel, stride;
  float mean, scale;  ///< The network sees a value v as (v - `mean`) x `scale`.

  TensorSpec shape(std::span<const TensorSpec> inputs) const {
    require_node(inputs.empty(), "must read the image");
    require_node(bands >= 1 && bands <= 1024, "must have 1 to 1024 inputs");
    require_node(kernel == 1 || kernel == 3, "must have a kernel of 1 or 3");
    require_node(stride == 1 || stride == 2, "must have a stride of 1 or 2");
    require_node(std::abs(mean) <= 100 && std::abs(scale) <= 100,
                 "must have a mean and a scale from -100 to 100");
    return {kernel * kernel * bands, stride - 1, kernel / 2};
  }

  template <class On>
  void forward(const Call& call) const;

  template <class On>
  void backward(const Call& /*call*/, const Gradients& /*gradients*/) const {}
};

struct WritePatches {
  static constexpr KernelName name{"network", "write_patches"};
  Unfold op;
  View<const float, 4> images;  ///< One gray channel serves for all.
  Tensor patches;

  DAMASCENE_PORTABLE Octet patch(int image, int y, int x, int octet, int bands, int kernel) const {
    const int top = y * op.stride - kernel / 2, left = x * op.stride - kernel / 2;
    const Index band_stride = images.shape(3) == 1 ? 0 : images.stride(3);
    const Index corner =
        image * images.stride(0) + top * images.stride(1) + left * images.stride(2);
    return Octet::of([&](int i) {
      const int tap = (8 * octet + i) / bands, band = (8 * octet + i) % bands;
      const int dy = tap / kernel, dx = tap % kernel;
      if (dy >= kernel || !within(top + dy, images.shape(1)) || !within(left + dx, images.shape(2)))
        return 0.0F;
      const Index at = corner + dy * images.stride(1) + dx * images.stride(2) + band * band_stride;
      return (images.data()[at] - op.mean) * op.scale;
    });
  }

  DAMASCENE_PORTABLE void operator()(int image, int y, int x, int octet) const {
    patches.store(image, y, x, octet, patch(image, y, x, octet, op.bands, op.kernel));
  }

  /// The CPU writes the same a row at a time, without those divisions.
  void write_row(int image, int y) const {
    std::fill_n(patches.floats(image, y, 0), Index{patches.width} * patches.channels, 0.0F);
    const Index band_stride = images.shape(3) == 1 ? 0 : images.stride(3);
    const auto [bands, kernel, stride, mean, scale] = op;
    for (int tap = 0; tap < kernel * kernel; ++tap) {
      const int row = y * stride + tap / kernel - kernel / 2, shift = tap % kernel - kernel / 2;
      for (int x = 0; within(row, images.shape(1)) && x < patches.width; ++x) {
        if (!within(x * stride + shift, images.shape(2))) continue;
        const float* pixel = &images(image, row, x * stride + shift, 0);
        float* values = patches.floats(image, y, x) + tap * bands;
        for (int band = 0; band < bands; ++band)
          values[band] = (pixel[band * band_stride] - mean) * scale;
      }
    }
  }
};

/// For the usual patches one thread writes all octets, with offsets that the compiler knows.
struct WriteColourPatches : WritePatches {
  DAMASCENE_PORTABLE void operator()(int image, int y, int x, int /*octet*/) const {
    const auto of = [&](int octet) { return patch(image, y, x, octet, 3, 3); };
    const Octet octets[] = {of(0), of(1), of(2), of(3)};
    DAMASCENE_UNROLL
    for (int octet = 0; octet < 4; ++octet) patches.store(image, y, x, octet, octets[octet]);
  }
};

template <class On>
void Unfold::forward(const Call& call) const {
  const WritePatches write{*this, call.feed.images, call.output};
  if constexpr (On::backend == Backend::cpu) {
    const int height = call.output.height;
    parallel_for(call.context, Index{call.output.images} * height, [&](Index row) {
      write.write_row(static_cast<int>(row / height), static_cast<int>(row % height));
    });
  } else if (bands == 3 && kernel == 3) {
    Tensor pixels = call.output;
    pixels.channels = 8;
    On::for_each_octet(call.context, pixels, WriteColourPatches{write});
  } else {
    On::for_each_octet(call.context, call.output, write);
  }
}

}  // namespace damascene::detail::ops
