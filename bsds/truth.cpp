#include "bsds/truth.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/interruption.hpp"
#include "core/rect.hpp"
#include "picture_census.hpp"
#include "text/hints.hpp"
#include "truth_pictures.hpp"

namespace damascene::detail {
namespace {

using bsds::Annotation;
using bsds::elements_of;
using bsds::Lines;

/// Returns 1 within two pixels of NaN, or nothing if there is none.
Array<std::uint8_t, 2> near_unlabelled(const Array<double, 2>& picture) {
  constexpr Index margin = 2;
  const auto [height, width] = picture.shape();
  Array<std::uint8_t, 2> unknown;
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < width; ++x) {
      if (!std::isnan(picture(y, x))) continue;
      if (unknown.empty()) unknown = Array<std::uint8_t, 2>(picture.shape());
      const Rect near = with_halo({y, x, 1, 1}, margin, picture.shape());
      for (Index row = near.y; row < near.y + near.height; ++row)
        std::fill_n(&unknown(row, near.x), near.width, 1);
    }
  }
  return unknown;
}

void set_boundaries(const Lines& lines, bool thins, Annotation& annotation) {
  Lines known(lines.shape());
  const std::uint8_t* unknown = annotation.unknown.data();
  for (Index pixel = 0; pixel < lines.size(); ++pixel)
    known.data()[pixel] = lines.data()[pixel] != 0 && (unknown == nullptr || unknown[pixel] == 0);
  annotation.boundaries = thins ? bsds::thinned(known) : std::move(known);
}

void set_regions(const Array<double, 2>& labels, Annotation& annotation) {
  annotation.regions = bsds::numbered_regions(labels);
  const Index zero = std::ranges::find(elements_of(labels), 0.0) - elements_of(labels).begin();
  if (zero < labels.size()) annotation.regions_of_zero = {annotation.regions.data()[zero]};
}

/// An `Interpreter` turns what one image has stored into its annotations.
class Interpreter {
 public:
  Interpreter(const TruthReading& reading, View<const std::uint8_t, 2> mask)
      : reading_(reading), ignore_(reading.ignore), mask_(mask) {
    ignore_.only_these |= reading.kind == TruthKind::stored;
  }

  void add(const Origin& origin, const StoredTruth& stored) {
    for (const Array<double, 2>* part : {&stored.picture, &stored.lines, &stored.regions}) {
      if (!part->empty()) require_first_size(origin, part->shape());
    }
    if (stored.picture.empty()) return add_declared(origin, stored);
    if (!reading_.kind)
      origin.fail(fmt::format("it is a plain matrix, unlike the first file; {}",
                              detail::text_of(detail::Hint::say_which_truth)));
    if (reading_.kind == TruthKind::objects) return add_object(stored.picture);
    if (reading_.kind == TruthKind::labels) return add_labels(stored.picture);
    add_lines(origin, stored.picture, reading_.thins_all_lines);
  }

  bsds::GroundTruth finish() {
    if (objects_.empty()) return std::move(truth_);
    // The objects' numbers are the regions, but each one's whole outline counts.
    Annotation& annotation = truth_.emplace_back(Annotation{.unknown = near_unlabelled(objects_)});
    set_regions(objects_, annotation);
    set_boundaries(outlines_of_objects_, true, annotation);
    return std::move(truth_);
  }

 private:
  void require_first_size(const Origin& origin, const Shape<2>& size) {
    if (!first_) first_.emplace(origin.name, size);
    if (size == first_->second) return;
    origin.fail(fmt::format("an annotation is {}x{}, but the first of {} is {}x{}", size[1],
                            size[0], first_->first, first_->second[1], first_->second[0]));
  }

  void add_declared(const Origin& origin, const StoredTruth& stored) {
    if (stored.lines.empty()) return add_labels(stored.regions);
    if (stored.regions.empty()) return add_lines(origin, stored.lines, false);
    mark_unlabelled(stored.regions);
    for (Index pixel = 0; pixel < stored.lines.size(); ++pixel) {
      if (std::isnan(stored.regions.data()[pixel])) stored.lines.data()[pixel] = NAN;
    }
    // The values to ignore are labels, and not the lines' 0 and 1.
    draw_lines(origin, stored.lines, false);
    set_regions(stored.regions, truth_.back());
  }

  void add_labels(const Array<double, 2>& labels) {
    mark_unlabelled(labels);
    Annotation& annotation = truth_.emplace_back(Annotation{.unknown = near_unlabelled(labels)});
    set_boundaries(bsds::outlines_of(labels), true, annotation);
    set_regions(labels, annotation);
  }

  void add_lines(const Origin& origin, const Array<double, 2>& picture, bool thins) {
    if (reading_.kind == TruthKind::stored) {
      std::ranges::replace_if(
          elements_of(picture), [](double value) { return std::isnan(value); }, 0);
    }
    mark_unlabelled(picture);
    draw_lines(origin, picture, thins);
  }

  /// The rarer of two values is the lines, so they may have any colour on any ground.
  void draw_lines(const Origin& origin, const Array<double, 2>& picture, bool thins) {
    Annotation& annotation = truth_.emplace_back(Annotation{.unknown = near_unlabelled(picture)});
    if (reading_.kind == TruthKind::stored) {
      const Lines marks(picture.shape());
      std::ranges::transform(elements_of(picture), marks.data(),
                             [](double value) { return value != 0; });
      return set_boundaries(marks, false, annotation);
    }
    const bsds::PictureCensus census(picture);
    if (!census.is_two_valued()) {
      origin.fail(fmt::format(
          "lines as ground truth must be two-valued, but these have {} values; to count "
          "all that are not 0, {}",
          census.values(), detail::text_of(detail::Hint::say_stored_truth)));
    }
    set_boundaries(census.marks(), thins || census.is_thick(), annotation);
  }

  /// Where objects overlap, the smaller one gets the pixels, so that none vanishes.
  void add_object(const Array<double, 2>& picture) {
    mark_unlabelled(picture);
    if (objects_.empty()) {
      objects_ = Array<double, 2>(picture.shape());
      outlines_of_objects_ = Lines(picture.shape());
    }
    const Lines object = bsds::object_in(picture), outline = bsds::outlines_of(picture);
    const Index area = std::ranges::count(elements_of(object), 1);
    const auto label = static_cast<double>(areas_.size());
    areas_.push_back(area);
    for (Index pixel = 0; pixel < object.size(); ++pixel) {
      outlines_of_objects_.data()[pixel] |= outline.data()[pixel];
      double& owner = objects_.data()[pixel];
      if (std::isnan(picture.data()[pixel])) owner = NAN;
      if (object.data()[pixel] != 0 && !std::isnan(owner) &&
          area < areas_[static_cast<std::size_t>(owner)])
        owner = label;
    }
  }

  void mark_unlabelled(const Array<double, 2>& picture) const {
    bsds::mark_unlabelled(picture, ignore_);
    bsds::apply_mask(picture, mask_);
  }

  const TruthReading& reading_;
  IgnoredLabels ignore_;
  View<const std::uint8_t, 2> mask_;
  std::optional<std::pair<std::string, Shape<2>>> first_;
  bsds::GroundTruth truth_;
  Array<double, 2> objects_;
  Lines outlines_of_objects_;
  std::vector<Index> areas_{INT64_MAX};  ///< Each object has its area, after that of the ground.
};

}  // namespace

bsds::GroundTruth read_truth(const std::vector<TruthReader>& readers, const TruthReading& reading,
                             View<const std::uint8_t, 2> mask) {
  Interpreter interpreter(reading, mask);
  for (const TruthReader& reader : readers) {
    for (const StoredTruth& stored : reader.read()) {
      Interruptible::poll();
      interpreter.add(reader.origin, stored);
    }
  }
  return interpreter.finish();
}

}  // namespace damascene::detail
