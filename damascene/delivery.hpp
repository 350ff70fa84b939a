#pragma once
#include "methods/method.hpp"

namespace damascene::detail {

/// A `Delivery` reads the wanted maps from a method's results, and has the canvas write them out.
class Delivery {
 public:
  Delivery(Context& context, StageTimer& timer, Canvas& canvas, const Maps& maps, bool is_refined)
      : context_(context), timer_(timer), canvas_(canvas), maps_(maps), is_refined_(is_refined) {}

  void write_textons(View<const std::uint8_t, 2> labels);
  void write_local(const LocalResult& result);
  void write_eigenvectors(View<const float, 3> vectors, const Sampling& sampling);
  void write_combined(const CombinedResult& result);

  /// Returns the workspace of `write_local`, or of `write_combined` without the hierarchy.
  static Index bytes(const Canvas& canvas, const Shape<2>& field);

 private:
  ReadFor use() const {
    return canvas_.is_resampled() && !canvas_.is_enlarged() && !is_refined_ ? ReadFor::upsampling
                                                                            : ReadFor::output;
  }
  void write_contours(View<const float, 2> unclamped, Anchor anchor, View<float, 2> map,
                      bool stays_thin = false);

  Context& context_;
  StageTimer& timer_;
  Canvas& canvas_;
  const Maps& maps_;
  bool is_refined_;
};

}  // namespace damascene::detail
