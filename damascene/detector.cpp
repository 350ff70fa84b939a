#include <damascene/detector.hpp>

#include <chrono>

#include <damascene/contours.hpp>
#include <damascene/localcues.hpp>
#include <damascene/spectral.hpp>

#include "core/checks.hpp"
#include "core/fill.hpp"
#include "core/stage_timer.hpp"
#include "damascene/detector_ops.hpp"
#include "damascene/model_checks.hpp"
#include "localcues/weighted_cues.hpp"

namespace damascene {
namespace {

using namespace detail;

constexpr const char* stage = "detector";
constexpr Index texton_plane = 3;
constexpr Index affinity_planes = 40;
/// Bounds the memory of a tile's 96 cue planes, while its halo stays a small share of the work.
constexpr Index largest_tile_side = 640;

template <class T, std::size_t Rank>
bool wanted(const View<T, Rank>& map) {
  return map.data() != nullptr;
}

bool needs_gpb(const Maps& maps) {
  return wanted(maps.thin) || wanted(maps.masked) || wanted(maps.soft) || wanted(maps.oriented) ||
         maps.hierarchy != nullptr;
}

bool needs_eigenvectors(const Maps& maps) {
  return needs_gpb(maps) || wanted(maps.eigenvectors);
}

bool needs_cues(const Maps& maps) {
  return needs_eigenvectors(maps) || wanted(maps.local);
}

void check_shapes(const Shape<3>& image, const Maps& maps, Index eigenvectors) {
  const Index height = image[0];
  const Index width = image[1];
  require(height > 0 && width > 0, stage, "the image has no pixels");
  if (image[2] != 1) require_shape(stage, "image", image, Shape<3>{height, width, 3});
  const auto check = [](const char* name, const auto& map, const auto& shape) {
    if (wanted(map)) require_shape(stage, name, map.shape(), shape);
  };
  const Shape<2> size{height, width};
  check("thin", maps.thin, size);
  check("masked", maps.masked, size);
  check("soft", maps.soft, size);
  check("local", maps.local, size);
  check("textons", maps.textons, size);
  check("oriented", maps.oriented, Shape<3>{orientations, height, width});
  check("eigenvectors", maps.eigenvectors, Shape<3>{eigenvectors - 1, height, width});
}

std::vector<Rect> equal_tiles(const Shape<2>& size) {
  const Index height = divide_up(size[0], divide_up(size[0], largest_tile_side));
  const Index width = divide_up(size[1], divide_up(size[1], largest_tile_side));
  std::vector<Rect> tiles;
  for (Index y = 0; y < size[0]; y += height) {
    for (Index x = 0; x < size[1]; x += width) {
      tiles.push_back({y, x, smaller(height, size[0] - y), smaller(width, size[1] - x)});
    }
  }
  return tiles;
}

/// One image's way through the stages.
class Run {
 public:
  Run(Context& context, StageTimer& timer, const DetectorOptions& options, const Maps& maps,
      Report& report)
      : context_(context), timer_(timer), options_(options), maps_(maps), report_(report) {}

  template <class Sample>
  void detect(View<const Sample, 3> image) {
    check_shapes(image.shape(), maps_, options_.model.eigenvectors);
    size_ = {image.shape(0), image.shape(1)};
    const CueLabels labels = label_image(image);
    if (!needs_cues(maps_)) return;
    weigh_local_cues(labels);
    deliver(thinned_mpb_, maps_.local);
    if (!needs_eigenvectors(maps_)) return;
    const Array<float, 3> vectors = find_eigenvectors();
    if (!needs_gpb(maps_)) return;
    if (const Array<float, 3> spb = spectral_cue(vectors); !spb.empty())
      add_cue(context_, spb, weights().spb, gpb_);
    make_gpb_maps();
    find_regions(gpb_);
  }

  void detect(View<const float, 2> edges) {
    size_ = edges.shape();
    check_shapes({size_[0], size_[1], 1}, maps_, options_.model.eigenvectors);
    require(!wanted(maps_.textons), stage, "an edge map has no textons");
    const Array<float, 2> uploaded = upload(context_, edges);
    timer_.begin("edges");
    gpb_ = planes(orientations);
    thinned_mpb_ = {context_, size_};
    orient_edges(context_, uploaded, gpb_, thinned_mpb_);
    deliver_clamped(thinned_mpb_, maps_.local);
    if (!needs_eigenvectors(maps_)) return;
    const Array<float, 3> vectors = find_eigenvectors();
    if (!needs_gpb(maps_)) return;
    Array<float, 3> spb = spectral_cue(vectors);
    if (spb.empty()) spb = zeros<float, 3>(context_, gpb_.shape());
    for_each(context_, gpb_.shape(), JoinEdgesAndSpb{spb, gpb_});
    make_gpb_maps();
    if (maps_.hierarchy == nullptr) return;
    const Array<float, 3> shifted = std::move(spb);
    for_each(context_, gpb_.shape(), ShiftDownAndRight{gpb_, shifted});
    find_regions(shifted);
  }

 private:
  const CueWeights& weights() const {
    return report_.gray ? options_.model.gray : options_.model.colour;
  }
  Array<float, 3> planes(Index count) const { return {context_, {count, size_[0], size_[1]}}; }

  template <class T, std::size_t Rank>
  void deliver(const View<T, Rank>& result, const View<T, Rank>& map) {
    if (!wanted(map)) return;
    timer_.begin("download");
    copy(context_, result, map);
  }

  void deliver_clamped(View<const float, 2> raw, View<float, 2> map) {
    if (!wanted(map)) return;
    const Array<float, 2> clamped(context_, size_);
    for_each_pixel(context_, size_, ClampMap{raw, clamped});
    deliver(clamped, map);
  }

  CueLabels label_image(View<const float, 3> image) {
    if (image.memory() != context_.memory()) return label_image(upload(context_, image));
    timer_.begin("textons");
    const Model& model = options_.model;
    CueLabels labels =
        needs_cues(maps_) ? find_labels_and_gradients(context_, image, model.textons, {model.radii},
                                                      equal_tiles(size_).front(), first_gradients_)
                          : find_cue_labels(context_, image, model.textons);
    report_.gray = labels.gray;
    report_.texton_changes = labels.textons.changes;
    deliver(labels.planes[texton_plane], maps_.textons);
    return labels;
  }

  CueLabels label_image(View<const std::uint8_t, 3> image) {
    const auto bytes = upload(context_, image);
    const Array<float, 3> floats(context_, image.shape());
    for_each(context_, {1, 1, bytes.size()}, BytesToFloats{bytes.data(), floats.data()});
    return label_image(floats);
  }

  void weigh_local_cues(const CueLabels& labels) {
    timer_.begin("localcues");
    const Array<float, 3> mpb = planes(orientations);
    if (needs_gpb(maps_)) gpb_ = planes(orientations);
    for (const Rect& tile : equal_tiles(size_)) {
      std::vector<CueSum> sums{{weights().mpb, mpb.crop(tile)}};
      if (needs_gpb(maps_)) sums.push_back({weights().gpb, gpb_.crop(tile)});
      weighted_cues(context_, labels, {options_.model.radii}, tile, sums,
                    std::exchange(first_gradients_, {}));
    }
    timer_.begin("mpb");
    thinned_mpb_ = {context_, size_};
    suppress_nonmaxima(context_, mpb, thinned_mpb_);
  }

  /// Returns the rescaled vectors after the constant one. Those that a tiny image lacks are 0.
  Array<float, 3> find_eigenvectors() {
    timer_.begin("affinities");
    const Array<float, 3> affinities = planes(affinity_planes);
    const StencilGraph graph = intervening_contour(context_, thinned_mpb_, affinities);

    timer_.begin("eigensolver");
    Array<float, 3> vectors = planes(options_.model.eigenvectors);
    const Index count = smaller(vectors.shape(0), size_[0] * size_[1]);
    const EigenResult result = smallest_eigenpairs(context_, graph, vectors.slice(0, 0, count),
                                                   {.tolerance = options_.tolerance});
    report_.eigenvalues = result.eigenvalues;
    report_.converged = result.converged;

    timer_.begin("spb");
    fill(context_, vectors.slice(0, count, vectors.shape(0) - count), 0);
    const View<float, 3> varying = vectors.slice(0, 1, vectors.shape(0) - 1);
    rescale_eigenvectors(context_, varying);
    deliver(varying, maps_.eigenvectors);
    return vectors;
  }

  /// Empty where it is 0.
  Array<float, 3> spectral_cue(View<const float, 3> vectors) {
    timer_.begin("spb");
    // Without any contour the eigenvectors are the grid's own waves, which are no boundaries.
    const auto any_contour =
        plane_maxima(context_, {1, size_[0], size_[1]}, AnyContour{thinned_mpb_});
    if (download_vector(context_, any_contour)[0] == 0) return {};
    const std::vector<double> eigenvalues(report_.eigenvalues.begin() + 1,
                                          report_.eigenvalues.end());
    Array<float, 3> spb = planes(orientations);
    spectral_pb(context_, vectors.slice(0, 1, std::ssize(eigenvalues)), eigenvalues, spb);
    return spb;
  }

  void make_gpb_maps() {
    deliver(gpb_, maps_.oriented);
    if (!wanted(maps_.soft) && !wanted(maps_.masked) && !wanted(maps_.thin)) return;
    timer_.begin("gpb");
    const Array<float, 2> map(context_, size_);
    max_over_orientations(context_, gpb_, map);
    deliver_clamped(map, maps_.soft);
    mask_by_contours(context_, map, thinned_mpb_, map);
    deliver_clamped(map, maps_.masked);
    if (!wanted(maps_.thin)) return;
    timer_.begin("gpb");
    thin_to_skeleton(context_, map, map);
    deliver_clamped(map, maps_.thin);
  }

  void find_regions(View<const float, 3> gpb) {
    if (maps_.hierarchy == nullptr) return;
    timer_.begin("regions");
    *maps_.hierarchy = build_hierarchy(context_, gpb);
  }

  Context& context_;
  StageTimer& timer_;
  const DetectorOptions& options_;
  const Maps& maps_;
  Report& report_;
  Shape<2> size_{};
  ChannelGradients first_gradients_;
  Array<float, 2> thinned_mpb_;
  Array<float, 3> gpb_;
};

}  // namespace

class Detector::Pipeline {
 public:
  Pipeline(const DetectorOptions& given_options, Context given_context)
      : options(given_options), context(std::move(given_context)), timer_(context) {}

  template <class Input>
  Report detect(Input input, const Maps& maps) {
    const auto start = std::chrono::steady_clock::now();
    executor_of(context).reset_peak();
    timer_.reset();
    timer_.begin("upload");
    Report report;
    Run(context, timer_, options, maps, report).detect(input);
    report.stages_ms = timer_.finish();
    report.peak_bytes = executor_of(context).peak_bytes();
    report.total_ms =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    return report;
  }

  DetectorOptions options;
  Context context;

 private:
  StageTimer timer_;
};

Detector::Detector(const DetectorOptions& options, Context context) {
  check_model(options.model);
  require_range(stage, "tolerance", options.tolerance, 0, 1);
  pipeline_ = std::make_unique<Pipeline>(options, std::move(context));
}

Detector::Detector(Detector&&) noexcept = default;
Detector& Detector::operator=(Detector&&) noexcept = default;
Detector::~Detector() = default;

Report Detector::detect(View<const std::uint8_t, 3> image, const Maps& maps) {
  return pipeline_->detect(image, maps);
}

Report Detector::detect(View<const float, 3> image, const Maps& maps) {
  return pipeline_->detect(image, maps);
}

Report Detector::detect_from_edges(View<const float, 2> edges, const Maps& maps) {
  return pipeline_->detect(edges, maps);
}

Context& Detector::context() {
  return pipeline_->context;
}

const DetectorOptions& Detector::options() const {
  return pipeline_->options;
}

}  // namespace damascene
