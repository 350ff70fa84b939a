#include "sample_pool.hpp"

#include "core/for_each.hpp"
#include "learned/learned_cue.hpp"

namespace damascene::detail {

namespace {

constexpr Index max_samples = 256;
constexpr Index batches_per_sample = 6;
constexpr Index crops_per_batch = Crops::count;
constexpr Index largest_crop = 256;

}  // namespace

SamplePool::SamplePool(Context& context, const std::vector<Example>& examples, const Model& model,
                       Fitted fitted, const Recipe& recipe, Index steps)
    : context_(context),
      driver_(context, {model}),
      has_spb_(fitted == Fitted::global),
      slots_(std::clamp<Index>(steps / 16, crops_per_batch, max_samples)),
      augmenter_(context, examples, splitmix64(recipe.options.seed) + (has_spb_ ? 1 : 0),
                 recipe.keeps_colours(), slots_),
      side_(sample_side(examples)),
      crop_side_(min(side_, largest_crop)) {
  features_ = zeros<std::uint8_t, 4>(context, {slots_, Feature::count, side_, side_});
  targets_ = {context, {slots_, side_, side_}};
  while (samples_ < slots_) add_sample();
}

void SamplePool::add_sample() {
  const Index slot = samples_ % slots_;
  const Array<float, 3> image(context_, {side_, side_, 3});
  augmenter_.augment(image, targets_[slot]);
  ++samples_;
  // The detector itself makes the features, so they are the very ones that it will later see.
  DriverJob job{image};
  job.outputs.features = features_[slot].slice(0, 0, has_spb_ ? Feature::count : Feature::spb);
  driver_.queue({&job, 1});
}

Crop SamplePool::draw_crop() {
  Crop crop{.image = augmenter_.draw_below(slots_)};
  const Index reflection = augmenter_.draw_below(8);
  crop.step_x = (reflection & 1) != 0 ? -1 : 1;
  crop.step_y = (reflection & 2) != 0 ? -1 : 1;
  crop.is_transposed = (reflection & 4) != 0;
  const auto first_along = [&](int step) {
    return augmenter_.draw_below(side_ - crop_side_ + 1) + (step < 0 ? crop_side_ - 1 : 0);
  };
  crop.first = {first_along(crop.step_y), first_along(crop.step_x)};
  return crop;
}

TrainingBatch SamplePool::next_batch() {
  if (++batches_ % batches_per_sample == 0) add_sample();
  Crops crops;
  for (int i = 0; i < crops_per_batch; ++i) crops.each[i] = draw_crop();
  const Shape<3> shape{crops_per_batch, crop_side_, crop_side_};
  TrainingBatch batch{feed_of(context_, features_, has_spb_, crops, shape), {context_, shape}};
  for_each(context_, shape, CropTargets{targets_, crops, batch.targets});
  return batch;
}

}  // namespace damascene::detail
