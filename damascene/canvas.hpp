#pragma once
#include <damascene/array.hpp>
#include <damascene/regions.hpp>

#include "damascene/left_out_ops.hpp"
#include "damascene/sampling.hpp"
#include "regions/cutout.hpp"

namespace damascene::detail {

enum class Input { image, edges };

/// The grid that the stages work on: the box around the pixels that a mask keeps, at a reduced
/// scale. It takes the caller's image there, and brings the maps back.
class Canvas {
 public:
  /// `mask` is empty, or has the image's size. Waits, if there is one.
  Canvas(Context& context, const Shape<2>& image_size, View<const std::uint8_t, 2> mask,
         double scale);

  const Shape<2>& image_size() const { return image_size_; }
  const Shape<2>& size() const { return size_; }
  bool has_mask() const { return !mask_.empty(); }
  bool is_reduced() const { return size_ != Shape<2>{box_.height, box_.width}; }

  /// The image on the canvas, in the context's memory, until `drop_image`.
  View<const float, 3> take(View<const float, 3> image, Input input);
  View<const float, 3> take(View<const std::uint8_t, 3> image, Input input);
  /// Gives left-out pixels the labels of their mirror images.
  void fill_left_out(View<std::uint8_t, 2> labels);
  void drop_image();

  // Each writes a result on the canvas to the caller's `map`. `sampling` reads a smaller `field`.
  void deliver_field(View<const float, 2> field, View<float, 2> map, const Sampling& sampling = {});
  void deliver_contours(View<const float, 2> contours, View<float, 2> map);
  void deliver_labels(View<const std::uint8_t, 2> labels, View<std::uint8_t, 2> map);
  Hierarchy hierarchy_of(View<const float, 3> oriented, const HeightOfMean& height_of);

 private:
  template <class Sample>
  Array<float, 3> reduce(View<const Sample, 3> part, Input input);
  View<const float, 3> hold(Array<float, 3> image, Input input);
  Sampling from_box(const Sampling& from_canvas) const;
  template <class T, class Enlarger>
  void deliver(View<const T, 2> result, View<T, 2> map, const Enlarger& enlarge);

  Context& context_;
  Shape<2> image_size_;
  View<const std::uint8_t, 2> callers_mask_;
  Array<std::uint8_t, 2> mask_;
  Rect box_;
  Shape<2> size_{};
  Array<float, 3> image_;
  Array<Way, 2> ways_;
};

}  // namespace damascene::detail
