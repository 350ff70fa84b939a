#pragma once
#include "methods/method.hpp"

namespace damascene::detail {

/// A `Postprocessor` reads the wanted maps from a method's results, thins them and writes them out.
class Postprocessor {
 public:
  Postprocessor(Context& context, StageTimer& timer, Resampler& resampler, const Maps& maps,
                bool is_refined)
      : context_(context),
        timer_(timer),
        resampler_(resampler),
        maps_(maps),
        is_refined_(is_refined) {}

  void write_textons(View<const std::uint8_t, 2> labels);
  void write_local(const LocalResult& result);
  void write_eigenvectors(View<const float, 3> vectors, const Sampling& sampling);
  void write_combined(const CombinedResult& result);

  /// Returns the workspace of `write_local`, or of `write_combined` without the hierarchy.
  static Index bytes(const Resampler& resampler, const Shape<2>& field);

 private:
  ReadFor use() const {
    return resampler_.is_resampled() && !resampler_.is_enlarged() && !is_refined_
               ? ReadFor::upsampling
               : ReadFor::output;
  }
  void write_contours(View<const float, 2> unclamped, Anchor anchor, View<float, 2> map,
                      bool stays_thin = false);

  Context& context_;
  StageTimer& timer_;
  Resampler& resampler_;
  const Maps& maps_;
  bool is_refined_;
};

}  // namespace damascene::detail
