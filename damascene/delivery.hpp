#pragma once
#include "methods/method.hpp"

namespace damascene::detail {

/// A `Delivery` reads the wanted maps from a method's results, and has the canvas write them out.
class Delivery {
 public:
  Delivery(Context& context, StageTimer& timer, Canvas& canvas, const Maps& maps)
      : context_(context), timer_(timer), canvas_(canvas), maps_(maps) {}

  void write_textons(View<const std::uint8_t, 2> labels);
  void write_local(const LocalResult& result);
  void write_eigenvectors(View<const float, 3> vectors, const Sampling& sampling);
  void write_combined(const CombinedResult& result);

  /// Returns the workspace of `write_local`, or of `write_combined` without the hierarchy.
  static Index bytes(const Canvas& canvas);

 private:
  ReadFor use() const { return canvas_.is_reduced() ? ReadFor::upsampling : ReadFor::output; }
  void write_contours(View<const float, 2> unclamped, View<float, 2> map);
  void write_planes(View<const float, 3> planes, View<float, 3> map, const Sampling& sampling = {});

  Context& context_;
  StageTimer& timer_;
  Canvas& canvas_;
  const Maps& maps_;
};

}  // namespace damascene::detail
