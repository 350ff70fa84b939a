#pragma once
#include <cstdint>
#include <string>

#include <damascene/array.hpp>

namespace damascene::detail {

/// A `Bitmap` views the samples of a file's page, row after row: gray, RGB or RGBA.
struct Bitmap {
  template <class T, std::size_t Rank>
  Bitmap(const Array<T, Rank>& samples)
      : height(static_cast<int>(samples.shape(0))),
        width(static_cast<int>(samples.shape(1))),
        channels(Rank == 3 ? static_cast<int>(samples.shape().back()) : 1),
        sample_bytes(sizeof(T)),
        holds_floats(std::is_floating_point_v<T>),
        data(reinterpret_cast<std::uint8_t*>(samples.data())) {}

  Index pixel_bytes() const { return Index{channels} * sample_bytes; }
  Index row_bytes() const { return width * pixel_bytes(); }
  Index bytes() const { return height * row_bytes(); }

  int height, width, channels, sample_bytes;
  bool holds_floats;
  std::uint8_t* data;
};

/// Takes 8 or 16 bits.
std::string png_of(const Bitmap& picture);
/// These take 8 bits without alpha, and return nothing if a side is past the format's limit.
std::string jpeg_of(const Bitmap& picture);
std::string lossless_webp_of(const Bitmap& picture);

}  // namespace damascene::detail
