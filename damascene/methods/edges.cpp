// Another detector's edge map stands in for the local cues, and gPb's sPb is added to it.
#include <damascene/contours.hpp>

#include "contours/steps.hpp"
#include "core/checks.hpp"
#include "core/context_state.hpp"
#include "core/workspace.hpp"
#include "method.hpp"

namespace damascene::detail {
namespace {

class EdgesMethod : public Method {
 public:
  explicit EdgesMethod(const Outputs& outputs) : outputs_(outputs) {
    require(!wanted(outputs.textons), "detector", "an edge map has no textons");
  }

  Stages stages() const override {
    Stages stages = chained_stages(outputs_);
    stages.cues = false;
    // The local step checks the edges' values, so it runs even if no map is wanted.
    stages.local = true;
    return stages;
  }

  MethodBytes bytes(const Run& run) const override {
    const Index edges = plane_bytes(run.size, 1 + orientations);
    const Index spb = run.stages.combine ? plane_bytes(run.size, orientations) : 0;
    const Index shifted = OrientedField::oriented_bytes(run.size, anchor);
    // sPb is released before the field is read, so the shifted copy takes its place.
    return {.peak_in_local = edges + max(spb, orient_edges_bytes(run.size)),
            .between_steps = edges + spb,
            .peak_from_combine = edges + max(spb, shifted)};
  }

  LocalResult local(const Run& run, View<const float, 3> image, ImageCues* /*cues*/) override {
    run.timer.begin("edges");
    const View<const float, 2> edges(image.data(), run.size, {image.stride(0), image.stride(1)},
                                     image.memory());
    oriented_ = {run.context, {orientations, run.size[0], run.size[1]}};
    ridges_ = {run.context, run.size};
    orient_edges(run.context, edges, oriented_, ridges_);
    if (run.stages.combine) spb_ = zeros<float, 3>(run.context, oriented_.shape());
    return {std::make_unique<ThinContours>(ridges_, anchor), ridges_, spb_};
  }

  CombinedResult combine(const Run& run) override {
    combine_edges_and_spb(run.context, spb_, oriented_);
    spb_ = {};
    return {std::make_unique<OrientedField>(oriented_, ridges_, anchor), gpb_height};
  }

 private:
  static constexpr Anchor anchor = Anchor::centre;

  const Outputs& outputs_;
  Array<float, 3> oriented_;
  Array<float, 2> ridges_;
  Array<float, 3> spb_;
};

}  // namespace

std::unique_ptr<Method> make_edges_method(const Model& /*model*/, const Outputs& outputs) {
  return std::make_unique<EdgesMethod>(outputs);
}

}  // namespace damascene::detail
