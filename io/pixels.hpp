#pragma once
#include <filesystem>

#include <damascene/array.hpp>

namespace damascene::detail {

struct Pixels {
  Array<float, 3> values;  ///< The values are [y][x][channel], divided by `maximum`.
  float maximum;           ///< The maximum is 1 for a file of floats.
  bool is_jpeg;
};

/// OpenCV's order is blue, green, red, alpha.
constexpr Index opencv_channel(Index channel, Index channels) {
  return channels >= 3 && channel < 3 ? 2 - channel : channel;
}

enum class Alpha { drop, keep };

/// Reads a map or a drawing, with no limit on its size and no check of its values. With
/// `Alpha::keep`, a colour file's alpha is a fourth channel.
Pixels read_pixels(const std::filesystem::path& path, Alpha alpha = Alpha::drop);

/// @throws FileError that gives the first of the contiguous `values` that is NaN or outside [0, 1].
void require_unit_range(const std::filesystem::path& path, View<const float, 3> values,
                        std::string_view cure = {});

}  // namespace damascene::detail
