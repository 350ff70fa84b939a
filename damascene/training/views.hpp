// Few images must serve for many steps, so the networks see ever new views of them. A view's cues
// cost more than a step, so it stays in a pool for a while and is cropped in many ways.
#pragma once
#include <damascene/detector.hpp>

#include "core/stage_timer.hpp"
#include "damascene/training/examples.hpp"
#include "damascene/training/recipe.hpp"
#include "damascene/training/view_ops.hpp"
#include "learning/learner.hpp"

namespace damascene::training {

class ViewPool {
 public:
  /// With networks in the options' model, the lessons are for the global one.
  ViewPool(Context& context, const std::vector<Example>& examples, const DetectorOptions& options,
           const Recipe& recipe, Index steps);

  detail::Lesson next_lesson();

 private:
  /// Uniform in (0, 1), and the same with every standard library.
  float draw() { return detail::random_unit(seed_, draws_++); }
  float draw_around_zero(float reach) { return reach * (2 * draw() - 1); }
  Index draw_below(Index count);

  const Example& next_example();
  detail::ColourChange draw_colours();
  void draw_view(View<float, 3> image, View<std::uint8_t, 2> target);
  void add_view();
  detail::Crop draw_crop();

  Context& context_;
  const std::vector<Example>& examples_;
  const DetectorOptions& options_;
  detail::StageTimer timer_;
  std::uint64_t seed_;
  bool keeps_colours_;
  Index side_;
  Index crop_side_;
  Array<std::uint8_t, 4> features_;
  Array<std::uint8_t, 3> targets_;
  Index draws_ = 0;
  Index views_ = 0;
  Index lessons_ = 0;
};

}  // namespace damascene::training
