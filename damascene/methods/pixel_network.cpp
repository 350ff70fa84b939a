// One network finds the boundaries from the pixels alone. gPb's cues and its eigenproblem are only
// computed for the two maps that show them.
#include "detector/pixel_network.hpp"
#include "contours/steps.hpp"
#include "core/context_state.hpp"
#include "core/rect.hpp"
#include "core/workspace.hpp"
#include "detector/models.hpp"
#include "method.hpp"
#include "network/windows.hpp"

namespace damascene::detail {
namespace {

class PixelNetworkMethod : public Method {
 public:
  PixelNetworkMethod(const Model& model, const Outputs& outputs)
      : network_(model.as<PixelNetwork>()), outputs_(outputs) {}

  Stages stages() const override {
    Stages stages = chained_stages(outputs_);
    stages.cues = wanted(outputs_.textons);
    stages.spectral = wanted(outputs_.eigenvectors);
    return stages;
  }

  bool refines(const Run& run) const override {
    return run.size[0] * run.size[1] < run.full.size[0] * run.full.size[1];
  }

  bool takes_parts() const override {
    return !stages().cues && network_->graph->is_local() &&
           network_->graph->receptive_radius() >= flat_radius;
  }

  MethodBytes bytes(const Run& run) const override {
    const Graph& graph = *network_->graph;
    const Index refining = refines(run) ? RefinedField::workspace_bytes(run.size) : 0;
    // The refinement's points take less than its workspace, which reading its field needs again.
    const Index logits = plane_bytes(run.size), held = logits + 2 * refining;
    const Index contours = run.stages.spectral ? plane_bytes(run.size) : 0;
    const Shape<2> seen = largest_part(graph, run.size, tile_side(run));
    const Index part = run.loads_parts ? plane_bytes(seen, graph.bands()) : 0;
    const Workspace running =
        !graph.is_local()
            ? windows_workspace(run.context, graph, run.size)
            : graph_workspace(run.context, graph, {1, seen[0], seen[1]}, in_integers(run));
    const bool orients = wanted(outputs_.oriented) || wants_regions(outputs_);
    const Index oriented = RidgeField::oriented_bytes(run.oriented_size) +
                           (refines(run) ? plane_bytes(run.full.size, orientations) : 0);
    return {.cached = running.packed,
            .peak_in_local = part + max(logits + running.scratch, held + contours),
            .between_steps = held + contours,
            .peak_from_combine = held + (orients ? oriented : 0)};
  }

  LocalResult local(const Run& run, View<const float, 3> image, ImageCues* /*cues*/) override {
    run.timer.begin("network");
    logits_ = {run.context, run.size};
    network_->graph->is_local() ? run_in_tiles(run, image)
                                : run_in_windows(run.context, network_->graph, image, logits_);
    if (!run.loads_parts) clear_flat_logits(run.context, as_planes(image), logits_);
    if (run.stages.spectral) contours_ = ridges().contours(run.context, ReadFor::output);
    if (refines(run)) points_ = snap_ridges(run.context, ridges(), run.full);
    return {field(run), contours_, {}};
  }

  CombinedResult combine(const Run& run) override {
    contours_ = {};
    return {field(run), [](float mean) { return mean; }};
  }

 private:
  /// A tile's halo is the receptive field, which is far wider than that of the cues.
  static Index tile_side(const Run& run) { return 5 * run.tile_side; }

  bool in_integers(const Run& run) const {
    return runs_in_integers(run.context, *network_, run.precision);
  }

  void run_in_tiles(const Run& run, View<const float, 3> image) {
    for (const auto& [tile, part] : graph_tiles(*network_->graph, run.size, tile_side(run))) {
      const View<const float, 3> pixels =
          run.loads_parts ? load_part(run, part) : crop_image(image, part);
      const Rect own = relative_to(tile, part);
      run_graph(run.context, network_->graph, as_stack(pixels), as_stack(logits_.crop(tile)), own.y,
                own.x, in_integers(run));
      if (run.loads_parts)
        clear_flat_logits(run.context, as_planes(pixels), logits_.crop(tile), own.y, own.x);
    }
  }

  static View<const float, 3> load_part(const Run& run, const Rect& part) {
    run.timer.begin("upload");
    const View<const float, 3> pixels = run.load_part(part);
    run.timer.begin("network");
    return pixels;
  }

  static View<const float, 3> as_planes(View<const float, 3> image) {
    return {image.data(),
            {image.shape(2), image.shape(0), image.shape(1)},
            {image.stride(2), image.stride(0), image.stride(1)},
            image.memory()};
  }

  RidgeField ridges() const {
    return {logits_, network_->calibration, Anchor::bottom_right, 1, network_->ridge_rule};
  }

  std::unique_ptr<Field> field(const Run& run) const {
    if (refines(run)) return std::make_unique<RefinedField>(ridges(), points_, run.full.size);
    return std::make_unique<RidgeField>(ridges());
  }

  const PixelNetwork* network_;
  const Outputs& outputs_;
  Array<float, 2> logits_;
  Array<float, 2> contours_;
  Array<RidgePoint, 2> points_;
};

}  // namespace

bool runs_in_integers(const Context& context, const PixelNetwork& network, Precision precision) {
  if (context.backend() != Backend::cpu || !network.graph->is_local()) return false;
  if (precision != Precision::automatic) return precision == Precision::int16;
  return integers_are_faster && !network.graph->ranges().empty();
}

std::optional<std::pair<Index, Index>> chunk_halo(const Model& model) {
  // Ridges look a few pixels around, and thinning as far as a ridge is thick.
  constexpr Index beyond_the_network = 32;
  const auto* network = model.as<PixelNetwork>();
  if (network == nullptr || !network->graph->is_local()) return {};
  const Graph& graph = *network->graph;
  return std::pair(round_up(graph.receptive_radius() + beyond_the_network, graph.alignment()),
                   graph.alignment());
}

std::unique_ptr<Method> make_pixel_network_method(const Model& model, const Outputs& outputs) {
  return std::make_unique<PixelNetworkMethod>(model, outputs);
}

}  // namespace damascene::detail
