// gPb is a weighted sum of the twelve local cues and sPb. Its contours come from mPb,
// which is another weighted sum of the local cues.
#include <damascene/contours.hpp>

#include "contours/steps.hpp"
#include "core/rect.hpp"
#include "core/tiles.hpp"
#include "core/workspace.hpp"
#include "method.hpp"

namespace damascene::detail {
namespace {

class GpbMethod : public Method {
 public:
  GpbMethod(const Model& model, const Outputs& outputs)
      : model_(*model.as<GpbWeights>()), outputs_(outputs) {}

  Stages stages() const override { return chained_stages(outputs_); }

  Index cue_halo() const override {
    return suppression_halo + ImageCues::fit_halo({model_.settings.radii});
  }

  MethodBytes bytes(const Run& run) const override {
    const Index kept = plane_bytes(run.size, 1 + (run.stages.combine ? orientations : 0));
    const Shape<2> tile = tile_size_with_halo(run.size, run.tile_side, suppression_halo);
    const Index weighing = ImageCues::weigh_bytes(
        run.context, tile_size_with_halo(run.size, run.tile_side, cue_halo()),
        {model_.settings.radii});
    const Index suppressing = plane_bytes(tile) + suppress_nonmaxima_bytes(tile);
    return {.peak_in_local = kept + plane_bytes(tile, orientations) + max(weighing, suppressing),
            .between_steps = kept,
            .peak_from_combine = kept + OrientedField::oriented_bytes(run.size, anchor)};
  }

  LocalResult local(const Run& run, View<const float, 3> image, ImageCues* cues) override {
    const CueWeights& weights = cues->labels().gray ? model_.gray : model_.colour;
    thinned_mpb_ = {run.context, run.size};
    if (run.stages.combine) gpb_ = {run.context, {orientations, run.size[0], run.size[1]}};
    for (const Rect& tile : tiles_of(run.size, run.tile_side))
      weigh_tile(run, *cues, weights, tile);
    drop_flat_contours(run.context, image, thinned_mpb_);
    return {std::make_unique<ThinContours>(thinned_mpb_, anchor), thinned_mpb_, gpb_, weights.spb};
  }

  /// Adding sPb has already completed the sum.
  CombinedResult combine(const Run& /*run*/) override {
    return {std::make_unique<OrientedField>(gpb_, thinned_mpb_, anchor), gpb_height};
  }

 private:
  /// The discs are divided about their pixel's top left corner.
  static constexpr Anchor anchor = Anchor::top_left;
  /// Non-maximum suppression looks this far beyond a tile.
  static constexpr Index suppression_halo = 1;

  /// Writes the tile's thinned mPb and the local part of its gPb.
  void weigh_tile(const Run& run, ImageCues& cues, const CueWeights& weights, const Rect& tile) {
    Context& context = run.context;
    run.timer.begin("localcues");
    const Rect outer = with_halo(tile, suppression_halo, run.size);
    const Array<float, 3> mpb(context, {orientations, outer.height, outer.width});
    std::vector<CueSum> sums{{weights.mpb, mpb}};
    if (!gpb_.empty()) sums.push_back({weights.gpb, gpb_.crop(outer)});
    cues.weigh(outer, sums);

    run.timer.begin("mpb");
    if (same_rect(tile, outer)) return suppress_nonmaxima(context, mpb, thinned_mpb_);
    const Array<float, 2> thinned(context, mpb[0].shape());
    suppress_nonmaxima(context, mpb, thinned);
    copy(context, thinned.crop(relative_to(tile, outer)), thinned_mpb_.crop(tile));
  }

  const GpbWeights& model_;
  const Outputs& outputs_;
  Array<float, 2> thinned_mpb_;
  Array<float, 3> gpb_;
};

}  // namespace

std::unique_ptr<Method> make_gpb_method(const Model& model, const Outputs& outputs) {
  return std::make_unique<GpbMethod>(model, outputs);
}

}  // namespace damascene::detail
