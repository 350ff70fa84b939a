#pragma once
#include <damascene/context.hpp>

#include "core/launch_plan.hpp"
#ifdef __CUDACC__
#include "core/tensor_cores.cuh"
#endif

namespace damascene::detail {

/// `float16_pair` is a whole tensor of float16, and then another with what its rounding has lost.
enum class DataType { float32, float16, float16_pair, int16 };

/// A `Half` holds the bits of a float16.
using Half = std::uint16_t;
Half to_half(float value);

/// The value must be finite.
DAMASCENE_PORTABLE float to_float(Half half) {
  const std::uint32_t magnitude = half & 0x7fffU, bits = (magnitude << 13) + (112U << 23);
  float value = static_cast<float>(magnitude) * 0x1p-24F;
  if (magnitude >= 0x400) memcpy(&value, &bits, sizeof bits);
  return half == magnitude ? value : -value;
}

/// Channels are padded to a multiple of this, which is one tensor-core tile.
inline constexpr int channel_group = 16;

/// An `Octet` is eight adjacent channels of one pixel, which one thread of a simple kernel takes.
struct Octet {
  float values[8];

  /// Returns the octet of `value(0)` to `value(7)`.
  template <class Value>
  static DAMASCENE_PORTABLE Octet of(const Value& value) {
    return {{value(0), value(1), value(2), value(3), value(4), value(5), value(6), value(7)}};
  }
#ifdef __CUDACC__
  static __device__ __forceinline__ Octet of_halves(const uint4 bits) {
    const float2 a = cuda::as_floats(bits.x), b = cuda::as_floats(bits.y);
    const float2 c = cuda::as_floats(bits.z), d = cuda::as_floats(bits.w);
    return {{a.x, a.y, b.x, b.y, c.x, c.y, d.x, d.y}};
  }
#endif
  DAMASCENE_PORTABLE float operator[](int index) const {
    return values[index];
  }
  DAMASCENE_PORTABLE Octet operator+(const Octet& other) const {
    return of([&](int i) { return values[i] + other[i]; });
  }
};

/// A `Tensor` is a view of a batch. Float32 lies as [image][y][x][channel]. Float16, which only a
/// GPU reads, lies as [image][channel / 8][y][x][channel % 8], so that a warp takes whole lines.
struct Tensor {
  void* data = nullptr;
  DataType type = DataType::float32;
  int images = 0, height = 0, width = 0;
  int channels = 0;  ///< The padding counts too. Only a graph's output has none.

  /// Returns a padded tensor of the type that the context computes with, as yet without memory.
  static Tensor native(const Context& context, const Shape<3>& shape, int channels) {
    const bool is_half = context.backend() == Backend::cuda;
    return {nullptr,
            is_half ? DataType::float16 : DataType::float32,
            static_cast<int>(shape[0]),
            static_cast<int>(shape[1]),
            static_cast<int>(shape[2]),
            round_up(channels, channel_group)};
  }

  /// Integers, which only the CPU reads, lie as float32 does, and fill whole lines of the cache
  /// too.
  Tensor in_integers() const {
    return {data, DataType::int16, images, height, width, round_up(channels, 2 * channel_group)};
  }

  Shape<3> shape() const { return {images, height, width}; }
  Index bytes() const {
    const bool is_short = type == DataType::float16 || type == DataType::int16;
    return Index{images} * height * width * channels * (is_short ? 2 : 4);
  }
  DAMASCENE_PORTABLE int octets() const { return divide_up(channels, 8); }

  /// Returns the channels of a pixel of float32.
  DAMASCENE_PORTABLE float* floats(int image, int y, int x) const {
    return static_cast<float*>(data) + ((Index{image} * height + y) * width + x) * channels;
  }

  DAMASCENE_PORTABLE Octet load(int image, int y, int x, int octet) const {
#ifdef __CUDA_ARCH__
    if (type != DataType::float32) {
      const Octet rounded = Octet::of_halves(halves(image, y, x, octet));
      if (type == DataType::float16) return rounded;
      return rounded + Octet::of_halves(halves(images + image, y, x, octet));
    }
#endif
    const float* first = floats(image, y, x) + 8 * octet;
    if (channels >= 8) return Octet::of([&](int i) { return first[i]; });
    return Octet::of([&](int i) { return 8 * octet + i < channels ? first[i] : 0; });
  }

  /// Reads with the coordinates clamped to the image.
  DAMASCENE_PORTABLE Octet load_clamped(int image, int y, int x, int octet) const {
    return load(image, min(max(y, 0), height - 1), min(max(x, 0), width - 1), octet);
  }

  DAMASCENE_PORTABLE void store(int image, int y, int x, int octet, const Octet& value) const {
#ifdef __CUDA_ARCH__
    if (type != DataType::float32) {
      const uint4 bits = halves(image, y, x, octet) = cuda::as_halves(value.values);
      if (type == DataType::float16) return;
      const Octet rounded = Octet::of_halves(bits);
      halves(images + image, y, x, octet) =
          cuda::as_halves(Octet::of([&](int i) { return value[i] - rounded[i]; }).values);
      return;
    }
#endif
    float* first = floats(image, y, x) + 8 * octet;
    if (channels >= 8) return static_cast<void>(memcpy(first, value.values, sizeof value));
    DAMASCENE_UNROLL
    for (int i = 0; i < 8; ++i) {
      if (i < channels) first[i] = value[i];
    }
  }

#ifdef __CUDACC__
  __device__ uint4& halves(int image, int y, int x, int octet) const {
    return static_cast<uint4*>(data)[((Index{image} * octets() + octet) * height + y) * width + x];
  }
#endif
};

}  // namespace damascene::detail
