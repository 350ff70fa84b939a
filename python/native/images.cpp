// These bindings prepare arrays outside a detection: for the stages, and for a raster in chunks.
#include "images.hpp"

#include <nanobind/stl/function.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "detector/models.hpp"
#include "detector/size_choice.hpp"
#include "engine.hpp"
#include "input/alpha_census.hpp"
#include "input/plausibility.hpp"
#include "input/transfer_curve.hpp"

namespace damascene::python {
namespace {

using namespace nb::literals;
using detail::Alpha;
using detail::Grid;
using detail::MaskView;
using detail::StoredImage;

nb::object flags_or_none(MaskView flags) {
  return flags.empty() ? nb::none() : nb::cast(to_numpy(detail::converted<std::uint8_t>(flags)));
}

/// Returns the floats that a detector would see, and which of them are left out or transparent.
nb::tuple see(const Model& model, const Samples& samples, const Image& description, MaskView mask) {
  const detail::Prepared prepared = without_gil([&] {
    return detail::prepare_for({model.input, 3, {}}, {}, with_samples(description, samples), mask);
  });
  return nb::make_tuple(to_numpy(detail::floats_of(prepared)), flags_or_none(prepared.mask),
                        flags_or_none(prepared.transparent));
}

/// Returns a copy of a file's floats with their description, or None if they are not a file's.
nb::object snapshot(View<const float, 3> pixels, const Image& description) {
  if (!detail::has_provenance(with_samples(description, pixels))) return nb::none();
  Array<float, 3> copy(pixels.shape());
  std::copy_n(pixels.data(), pixels.size(), copy.data());
  const auto provenance = std::make_shared<detail::Provenance>(*description.provenance);
  provenance->prepared.pixels = View<const float, 3>(copy);
  return pixels_with(provenance, std::move(copy));
}

/// A `ChunkedImage` says what holds for all chunks of an image that is not in memory. Python reads
/// it through a function, which takes a list of grids and gives each one's samples and mask.
struct ChunkedImage {
  Shape<2> size;
  Alpha alpha;
  std::optional<double> nodata;
  detail::RangeRule rule;
  detail::Levels levels;

  StoredImage part(const Samples& samples, MaskView mask) const {
    return {.samples = samples,
            .maximum = detail::type_maximum(samples),
            .alpha = alpha,
            .nodata = nodata,
            .nan_is_nodata = true,
            .mask = mask};
  }

  std::vector<StoredImage> read(const nb::callable& reader, std::span<const Grid> grids) const {
    nb::list wanted;
    for (const auto& [box, down, across] : grids) {
      wanted.append(nb::make_tuple(nb::slice(box.y, box.y + box.height, down),
                                   nb::slice(box.x, box.x + box.width, across)));
    }
    std::vector<StoredImage> parts;
    for (const nb::handle found : call_python(reader, wanted)) {
      parts.push_back(part(nb::cast<Samples>(found[0]), nb::cast<MaskView>(found[1])));
      parts.back().owners.push_back(std::make_shared<nb::object>(nb::borrow(found)));
    }
    return parts;
  }
};

/// `ChunkState` is a `ChunkedImage` as it pickles.
using Ranges = std::vector<std::pair<double, double>>;
using ChunkState = std::tuple<int, std::optional<double>, Range, Ranges, bool, double, float>;

/// Returns whether the last channel is a mask, is no picture's alpha, and seems to hide everything.
std::tuple<bool, bool, bool> judge_alpha(const std::pair<Index, Index>& size,
                                         const nb::callable& reader) {
  const Grid grid = detail::census_grid({size.first, size.second});
  const detail::AlphaCensus census =
      detail::alpha_census(ChunkedImage{}.read(reader, {&grid, 1})[0]);
  return {census.is_mask(), census.is_no_pictures_alpha(), census.partial + census.opaque == 0};
}

/// Chooses the levels, and the longer side to reduce to, which is 0 for none.
std::pair<ChunkState, Index> survey(const DetectorOptions& options,
                                    const std::pair<Index, Index>& size, const Samples& like,
                                    int alpha, std::optional<double> nodata, const Range& range,
                                    bool is_georeferenced, const nb::callable& reader) {
  ChunkedImage image{{size.first, size.second},
                     static_cast<Alpha>(alpha),
                     nodata,
                     {options.model.input, range_of(range)}};
  detail::Survey survey(image.part(like, {}), image.rule, size.first * size.second);
  if (survey.is_needed()) {
    const std::vector<StoredImage> parts = image.read(reader, survey.grids(image.size));
    survey.add(parts[0], parts[1]);
  }
  image.levels = survey.levels();
  const auto gains = [&] {
    if (is_georeferenced) return false;
    // The caller's machine need not be one with a GPU.
    Context context(Backend::cpu);
    return detail::gains_from_reducing(context, options, image.size, [&](const Grid& grid) {
      const detail::Prepared part =
          detail::prepare({}, image.read(reader, {&grid, 1})[0], image.levels);
      return detail::patch_of(context, {.samples = part.samples(), .mask = part.mask});
    });
  };
  const double scale = detail::working_scale(image.size, options, {}, detail::Input::image, gains);
  Ranges ranges;
  for (const ValueRange& own : image.levels.ranges) ranges.emplace_back(own.low, own.high);
  return {
      {alpha, nodata, range, ranges, image.levels.clamps, image.levels.opaque, image.levels.ground},
      scale == 1 ? 0
                 : std::llround(scale * static_cast<double>(std::max(size.first, size.second)))};
}

/// The caller keeps the arrays alive for as long as it uses the result.
nb::tuple prepare_chunk(const DetectorOptions& options, const ChunkState& state,
                        const Samples& samples, MaskView mask) {
  const auto& [alpha, nodata, range, ranges, clamps, opaque, ground] = state;
  ChunkedImage image{{},
                     static_cast<Alpha>(alpha),
                     nodata,
                     {options.model.input, range_of(range)},
                     {{}, clamps, opaque, ground}};
  for (const auto& [low, high] : ranges) image.levels.ranges.push_back({low, high});
  const StoredImage stored = image.part(samples, mask);
  return pixels_with(without_gil([&] {
    return std::make_shared<const detail::Provenance>(detail::Provenance{
        stored, image.rule, image.levels, detail::prepare({}, stored, image.levels)});
  }));
}

}  // namespace

void bind_images(nb::module_& module) {
  nb::class_<Image>(module, "Description")
      .def(nb::init<>())
      .def(
          "with_range",
          [](Image self, const Range& range) {
            self.range = range_of(range);
            return self;
          },
          "range"_a.none())
      .def_rw("transfer_curve", &Image::transfer_curve);
  module.attr("mask_leaves_nothing_out") = detail::mask_leaves_nothing_out;
  module.attr("fourth_channel_hides_all") = detail::fourth_channel_hides_all;
  module.attr("unit_tolerance") = detail::unit_tolerance;
  module.def("curve_of_gamma", detail::curve_of_gamma);
  module.def("see", see, "model"_a, "samples"_a, "description"_a, "mask"_a.none());
  module.def("snapshot", snapshot);
  module.def("judge_alpha", judge_alpha);
  module.def("survey", survey, "options"_a, "size"_a, "like"_a, "alpha"_a, "nodata"_a.none(),
             "range"_a.none(), "is_georeferenced"_a, "reader"_a);
  module.def("prepare_chunk", prepare_chunk, "options"_a, "state"_a, "samples"_a, "mask"_a.none());
}

}  // namespace damascene::python
