#pragma once
#include "damascene/plan.hpp"
#include "localcues/weighted_cues.hpp"

namespace damascene::detail {

/// One image's way through the stages.
class Run {
 public:
  Run(Context& context, StageTimer& timer, const DetectorOptions& options, Canvas& canvas,
      const Plan& plan, const Maps& maps, Report& report)
      : context_(context),
        timer_(timer),
        options_(options),
        canvas_(canvas),
        plan_(plan),
        maps_(maps),
        report_(report) {}

  // Both take what lies on the canvas.
  void from_image(View<const float, 3> image);
  void from_edges(View<const float, 2> edges);

 private:
  const CueWeights& weights() const;
  Array<float, 3> planes(Index count) const;
  Rect with_rim(const Rect& tile) const;

  /// Leaves what it can of the gradients of `ahead` in `first_gradients_`.
  CueLabels label_image(View<const float, 3> image, const Rect& ahead);
  void through_weights(View<const float, 3> image);
  void through_networks(View<const float, 3> image);
  void weigh_local_cues(const CueLabels& labels);
  void add_spb(float weight, View<float, 3> sum);
  void make_gpb_maps();
  void make_learned_maps(Array<float, 2> logits);
  void find_regions(View<const float, 3> gpb);

  Array<float, 2> clamped(View<const float, 2> raw) const;
  void deliver_contours(View<const float, 2> raw, View<float, 2> map);
  /// Delivers `unthinned`, and then thins it in place.
  void deliver_thinned(View<float, 2> unthinned);
  void deliver_stack(View<const float, 3> stack, View<float, 3> map, const Sampling& sampling = {});

  Context& context_;
  StageTimer& timer_;
  const DetectorOptions& options_;
  Canvas& canvas_;
  const Plan& plan_;
  const Maps& maps_;
  Report& report_;
  ChannelGradients first_gradients_;
  Array<float, 2> thinned_mpb_;
  Array<float, 3> gpb_;
};

}  // namespace damascene::detail
