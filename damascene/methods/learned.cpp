// Two networks stand in for gPb's two sums. The local one sees the pixels and the cues, and the
// global one also sees the sPb of the local one's contours.
#include "core/context_state.hpp"
#include "core/workspace.hpp"
#include "learned/feature_ops.hpp"
#include "learned/learned_cue.hpp"
#include "method.hpp"

namespace damascene::detail {
namespace {

class LearnedMethod : public Method {
 public:
  LearnedMethod(const Model& model, const Outputs& outputs)
      : networks_(*model.as<CueNetworks>()), outputs_(outputs) {}

  Stages stages() const override {
    // Training may want the last plane of the features too, which `combine` writes from sPb.
    if (outputs_.features.shape(0) == Feature::count)
      return {.cues = true, .local = true, .spectral = true, .combine = true};
    Stages stages = chained_stages(outputs_);
    if (wanted(outputs_.features)) stages.cues = stages.local = true;
    return stages;
  }

  MethodBytes bytes(const Run& run) const override {
    const Index features =
        wanted(outputs_.features) ? 0 : plane_bytes<std::uint8_t>(run.size, Feature::count);
    const Index logits = plane_bytes(run.size);
    const Index contours_and_spb = (run.stages.spectral ? plane_bytes(run.size) : 0) +
                                   (run.stages.combine ? plane_bytes(run.size, orientations) : 0);
    const Index extracting =
        extract_features_bytes(run.context, run.size, {networks_.settings.radii}, run.tile_side);
    const Workspace network = logits_workspace(run.context, networks_, run.size, run.tile_side);
    const Index kept = features + logits + contours_and_spb;
    const Index running = features + logits + network.scratch;
    // The field needs only the logits, so `oriented` reuses the memory of the features and sPb.
    return {.cached = network.packed,
            .peak_in_local = std::max({features + extracting, running, kept}),
            .between_steps = kept,
            .peak_from_combine =
                std::max({kept, running, logits + RidgeField::oriented_bytes(run.oriented_size)})};
  }

  LocalResult local(const Run& run, View<const float, 3> image, ImageCues* cues) override {
    Context& context = run.context;
    run.timer.begin("localcues");
    if (!wanted(outputs_.features))
      own_features_ = {context, {Feature::count, run.size[0], run.size[1]}};
    extract_features(context, image, *cues, run.tile_side, features());
    if (!run.stages.spectral && !wanted(outputs_.local)) return {};

    run.timer.begin("mpb");
    logits_ = local_logits(context, networks_, features(), run.tile_side);
    if (run.stages.spectral) {
      // The global network was trained on the sPb of uncalibrated contours.
      contours_ = RidgeField(logits_, {}, logit_anchor, networks_.affinity_scale)
                      .contours(context, ReadFor::output);
    }
    if (run.stages.combine)
      spb_ = zeros<float, 3>(context, {orientations, run.size[0], run.size[1]});
    return {std::make_unique<RidgeField>(logits_, networks_.local_calibration, logit_anchor),
            contours_, spb_};
  }

  CombinedResult combine(const Run& run) override {
    add_spb_feature(run.context, spb_, features());
    spb_ = {};
    contours_ = {};
    if (!needs_field(outputs_)) return {};

    run.timer.begin("gpb");
    add_global_logits(run.context, networks_, features(), run.tile_side, logits_);
    own_features_ = {};
    const auto height_of = [calibration = networks_.region_calibration](float mean) {
      return mean > 0 ? calibration.probability(Calibration::logit_of(mean)) : 0;
    };
    return {std::make_unique<RidgeField>(logits_, networks_.global_calibration, logit_anchor),
            height_of};
  }

 private:
  View<std::uint8_t, 3> features() const {
    return wanted(outputs_.features) ? outputs_.features : own_features_.view();
  }

  const CueNetworks& networks_;
  const Outputs& outputs_;
  Array<std::uint8_t, 3> own_features_;
  Array<float, 2> logits_;
  Array<float, 2> contours_;
  Array<float, 3> spb_;
};

}  // namespace

std::unique_ptr<Method> make_learned_method(const Model& model, const Outputs& outputs) {
  return std::make_unique<LearnedMethod>(model, outputs);
}

}  // namespace damascene::detail
