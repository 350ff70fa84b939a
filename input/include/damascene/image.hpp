// These types describe an image as its owner holds it, and how a model wants it prepared.
#pragma once
#include <cstdint>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include <damascene/array.hpp>

namespace damascene {

/// A `ValueRange` gives the stored values that stand for black and white. Those beyond are clamped.
/// If the two are equal, the valid pixels' minimum and maximum serve, without any hot pixels.
struct ValueRange {
  double low = 0;
  double high = 0;
  /// The two are percentiles of the valid pixels, from 0 to 100, and each band has its own values.
  bool in_percent = false;

  bool operator==(const ValueRange&) const = default;
};

/// A model's `InputRules` hold wherever the caller names no range or size.
struct InputRules {
  /// Integers of over 8 bits that use a small part of their type are stretched to what they use.
  bool stretches = false;
  /// The model was trained with this range. It does not apply to samples that cannot reach it.
  std::optional<ValueRange> range;
  bool reduces = false;  ///< The default size is `auto_size`, and not `full_size`.
};

/// `Samples` are [y][x][channel], with any strides.
using Samples = std::variant<View<const std::uint8_t, 3>, View<const std::uint16_t, 3>,
                             View<const std::uint32_t, 3>, View<const std::int16_t, 3>,
                             View<const std::int32_t, 3>, View<const std::int64_t, 3>,
                             View<const float, 3>, View<const double, 3>>;

/// An `Image` is what a detector takes. Any view or array of samples converts to one, without a
/// copy. It is gray, RGB or RGBA, or has the model's own bands. Floats lie in [0, 1].
struct Image {
  Image() = default;
  template <class T>
  Image(const View<T, 3>& view) : samples(View<const T, 3>(view)) {}
  /// The pixels from `read_image` or `read_raster` bring along what their file says of them: which
  /// are left out or transparent, whether they lie on a map, and their stored values.
  Image(const Array<float, 3>& array)
      : samples(View<const float, 3>(array)), provenance(array.provenance) {}

  Samples samples;
  std::optional<ValueRange> range;  ///< This range takes the place of the model's rule.
  /// For samples that are not encoded as sRGB, this has the sRGB values of even steps from black to
  /// white.
  std::vector<float> transfer_curve;
  std::shared_ptr<const detail::Provenance> provenance;
};

}  // namespace damascene
