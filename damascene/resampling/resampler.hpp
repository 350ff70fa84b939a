#pragma once
#include <damascene/array.hpp>

#include "core/maybe_owned.hpp"
#include "core/sampling.hpp"
#include "detector/map_table.hpp"
#include "regions/hierarchy_parts.hpp"

namespace damascene::detail {

/// A `NearestValid` is the offset from a pixel to the nearest pixel that is not masked.
struct alignas(2) NearestValid {
  /// The cues look up to about 40 pixels into a masked area, which is filled by reflection. From
  /// `fading_from` to `max_distance` pixels deep, that filling fades into a flat background.
  static constexpr int max_distance = 64;
  static constexpr int fading_from = 32;
  static constexpr std::int8_t too_far = max_distance + 1;
  std::int8_t dy;
  std::int8_t dx;

  constexpr int squared_length() const { return dy * dy + dx * dx; }
  constexpr bool is_short() const { return squared_length() <= max_distance * max_distance; }
};

template <class Sample>
View<const Sample, 3> crop_image(View<const Sample, 3> image, const Rect& roi) {
  return image.slice(0, roi.y, roi.height).slice(1, roi.x, roi.width);
}

/// A `Resampler` brings an image onto the grid that the stages work on, and their maps back. That
/// grid is the region of interest, which is the box around the valid pixels, at the working size.
class Resampler {
 public:
  /// `mask` is empty or has the image's size. With a mask, the constructor waits for the device.
  Resampler(Context& context, const Shape<2>& image_size, View<const std::uint8_t, 2> mask,
            double scale);

  const Shape<2>& image_size() const { return image_size_; }
  const Shape<2>& size() const { return size_; }
  bool has_mask() const { return !mask_.empty() || expects_mask_; }
  const Rect& roi() const { return roi_; }
  double scale() const { return scale_; }
  bool is_resampled() const { return size_ != roi_size(); }
  bool is_enlarged() const { return is_resampled() && scale_ > 1; }

  /// Returns the image on the grid. It stays in the context's memory until `drop_image`.
  View<const float, 3> load_image(View<const float, 3> image, Input input);
  View<const float, 3> load_image(View<const std::uint8_t, 3> image, Input input);
  /// Says whether `load_part` can stand in for `load_image`. A mask's filling needs the whole.
  bool can_load_parts() const {
    return is_enlarged() && !has_mask() && context_.backend() == Backend::cpu;
  }
  /// Returns a part of the image on the grid, in place of the last one.
  template <class Sample>
  View<const float, 3> load_part(View<const Sample, 3> image, const Rect& part);
  /// Fills the labels of masked pixels by reflection across the nearest edge of the mask.
  void fill_masked(View<std::uint8_t, 2> labels);
  void drop_image();

  // Each `write_` function writes a result from the grid to the caller's `map`. Enlarging takes
  // a value to lie at its pixel's top left corner.
  // `sampling` says how to read a `plane` that is smaller than the grid.
  void write_plane(View<const float, 2> plane, View<float, 2> map, const Sampling& sampling);
  void write_strengths(View<const float, 2> strengths, Anchor anchor, View<float, 2> map);
  void write_contours(View<const float, 2> contours, View<float, 2> map);
  void write_labels(View<const std::uint8_t, 2> labels, View<std::uint8_t, 2> map);
  /// `read` gives some rows of the orientations of a field of this size. An enlarged grid takes
  /// them in bands of at most `band_size`, and any other all at once.
  using ReadOriented = std::function<MaybeOwned<3>(const Rect& band)>;
  Hierarchy hierarchy_of(const ReadOriented& read, const Shape<2>& field,
                         const HeightOfMean& height_of, const RegionOutputs& outputs = {});
  Shape<2> band_size() const;
  /// Brings an enlarged grid's strengths to the region's size by maxima, so that ridges do not
  /// fade.
  Array<float, 2> shrunk(View<const float, 2> strengths, Anchor anchor);

  /// Makes the sizes below allow for a mask. The resampler then serves for nothing else.
  void expect_mask() { expects_mask_ = true; }
  /// Returns the bytes that are held from `load_image` until `drop_image`.
  Index image_bytes(Index channels) const;
  /// Returns the workspace that `load_image` needs in addition to `image_bytes`.
  Index load_image_bytes(Index channels) const;
  /// Returns the workspace for writing a plane of this size.
  Index write_bytes(const Shape<2>& plane) const;
  Index hierarchy_bytes(const Shape<2>& field, bool draws_ucm) const;

 private:
  Shape<2> roi_size() const { return {roi_.height, roi_.width}; }
  /// Returns whether a result of this size needs neither enlarging nor masking.
  bool is_final(const Shape<2>& result) const { return !has_mask() && result == image_size_; }
  template <class Sample>
  Array<float, 3> resample(View<const Sample, 3> part, Input input);
  View<const float, 3> store_and_fill(Array<float, 3> image, Input input);
  Index shrunk_band_height() const;
  Array<float, 3> shrunk_in_bands(const ReadOriented& read);
  Sampling roi_to_plane(const Sampling& from_grid) const;
  template <class T, class Enlarger>
  void write(View<const T, 2> result, View<T, 2> map, const Enlarger& enlarge);

  Context& context_;
  Shape<2> image_size_;
  View<const std::uint8_t, 2> callers_mask_;
  Array<std::uint8_t, 2> mask_;
  bool expects_mask_ = false;
  Rect roi_;
  double scale_;
  Shape<2> size_{};
  Array<float, 3> image_;
  Array<NearestValid, 2> offsets_;
};

}  // namespace damascene::detail
