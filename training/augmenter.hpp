#pragma once
#include "examples.hpp"
#include "sample_ops.hpp"

namespace damascene::detail {

/// Returns the side of a square of about the examples' mean area, but at most a BSDS image's.
Index sample_side(const std::vector<Example>& examples);

/// An `Augmenter` draws samples from the examples, each rotated, scaled and recoloured at random.
class Augmenter {
 public:
  /// The caller works with `samples_in_use` samples at a time.
  Augmenter(Context& context, const std::vector<Example>& examples, std::uint64_t seed,
            bool keeps_colours, Index samples_in_use)
      : context_(context),
        examples_(examples),
        seed_(seed),
        keeps_colours_(keeps_colours),
        samples_in_use_(samples_in_use) {}

  /// Writes the next sample, which is square and lies in the context's memory.
  void augment(View<float, 3> image, View<std::uint8_t, 2> target, bool mirrors = false);
  Index draw_below(Index count);

 private:
  /// Returns a uniform random number in (0, 1), which is the same with every standard library.
  float draw() { return random_unit(seed_, draws_++); }
  float draw_around_zero(float bound) { return bound * (2 * draw() - 1); }
  const Example& next_example();
  ColourChange draw_colours();

  Context& context_;
  const std::vector<Example>& examples_;
  std::uint64_t seed_;
  bool keeps_colours_;
  Index samples_in_use_;
  Index draws_ = 0;
  std::uint64_t samples_ = 0;
};

}  // namespace damascene::detail
