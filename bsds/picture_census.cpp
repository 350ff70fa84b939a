#include "picture_census.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/interruption.hpp"

namespace damascene::bsds {

PictureCensus::PictureCensus(View<const double, 2> picture) : marks_(picture.shape()) {
  count_values({picture.data(), static_cast<std::size_t>(picture.size())});
  count_neighbours(picture);
}

void PictureCensus::count_values(std::span<const double> values) {
  std::unordered_map<double, Index> areas;
  for (auto run = values.begin(); run != values.end();) {
    const auto end = std::find_if(run + 1, values.end(), [&](double next) { return next != *run; });
    if (!std::isnan(*run)) areas[*run] += end - run;
    run = end;
  }
  values_ = std::ssize(areas);
  if (areas.empty()) return;
  ground_ = std::ranges::max_element(areas, {}, [](auto area) {
              return std::pair(area.second, -area.first);
            })->first;
  farthest_ = std::ranges::max_element(areas, {}, [&](auto area) {
                return std::abs(area.first - ground_);
              })->first;
  is_two_valued_ = values_ <= 2 || std::ranges::all_of(areas, [&](auto area) {
                     return area.first == ground_ || std::abs(area.first - farthest_) <=
                                                         0.02 * std::abs(farthest_ - ground_);
                   });
}

void PictureCensus::count_neighbours(View<const double, 2> picture) {
  const auto [height, width] = picture.shape();
  const Lines inner(picture.shape());
  for (Index y = 0; y < height; ++y) {
    detail::Interruptible::poll();
    const double* row = &picture(y, 0);
    const double* above = y > 0 ? row - width : row;
    const double* below = y + 1 < height ? row + width : row;
    for (Index x = 0; x < width; ++x) {
      if (row[x] == ground_ || std::isnan(row[x])) continue;
      int others = 0, grounds = 0;
      for (const double near :
           {above[x], below[x], row[std::max<Index>(x - 1, 0)], row[std::min(x + 1, width - 1)]}) {
        others += near != row[x] && !std::isnan(near) ? 1 : 0;
        grounds += near == ground_ ? 1 : 0;
      }
      marks_(y, x) = 1;
      inner(y, x) = grounds == 0;
      ++area_;
      outline_ += others > 0 ? 1 : 0;
      beside_ground_ += grounds > 0 ? 1 : 0;
      isolated_ += others == 4 && grounds < 4 ? 1 : 0;
    }
  }
  // Thinning a wide area takes long, and it is no line anyway.
  if (10 * beside_ground_ >= area_) return measure_skeleton(inner);
  skeleton_ = inner_skeleton_ = 1;
}

void PictureCensus::measure_skeleton(const Lines& inner) {
  const Lines skeleton = thinned(marks_);
  for (Index pixel = 0; pixel < skeleton.size(); ++pixel) {
    skeleton_ += skeleton.data()[pixel];
    inner_skeleton_ += skeleton.data()[pixel] & inner.data()[pixel];
  }
}

PictureCensus::Verdict PictureCensus::verdict() const {
  if (area_ == 0) return Verdict::blank;
  // Lines of 2, 3 and 7 pixels have 1, 2/3 and 2/7 of their pixels beside the ground. Small objects
  // have as many, but a line's skeleton is half as long as its two sides.
  const auto fraction = [](Index part, Index whole) {
    return static_cast<double>(part) / static_cast<double>(std::max<Index>(whole, 1));
  };
  const double narrowness = fraction(beside_ground_, area_);
  const double elongation = fraction(skeleton_, beside_ground_);
  const bool may_be_lines = narrowness >= 0.25 && elongation > 0.3;
  if (!is_two_valued_ && (may_be_lines || fraction(outline_, area_) > 0.75))
    return Verdict::gradual;
  // Marks of four pixels must be long, since short ones may be rods.
  if (may_be_lines)
    return narrowness > (elongation > 0.43 ? 0.42 : 0.55) ? Verdict::lines : Verdict::wide_lines;
  if (fraction(isolated_, outline_) > 0.1) return Verdict::gradual;
  return values_ == 2 && narrowness >= 0.12 && elongation > 0.45 ? Verdict::wide_lines
                                                                 : Verdict::areas;
}

bool PictureCensus::is_telling() const {
  return verdict() == Verdict::areas ? 100 * (area_ - outline_) > marks_.size()
                                     : outline_ > 4 * std::ranges::max(marks_.shape());
}

}  // namespace damascene::bsds
