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
  const auto is_near = [&](double value, double mark) {
    return std::abs(value - mark) <= 0.02 * std::abs(farthest_ - ground_);
  };
  // Large labels are close to each other too, but not to black or white.
  const bool is_pure = std::ranges::any_of(std::array{0.0, 1.0, 255.0, 65535.0},
                                           [&](double level) { return is_near(farthest_, level); });
  is_two_valued_ =
      values_ <= 2 || (is_pure && std::ranges::all_of(areas, [&](auto area) {
                         return area.first == ground_ || is_near(area.first, farthest_);
                       }));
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
  if ((values_ == 2 ? 25 : 10) * beside_ground_ >= area_) return measure_skeleton(inner);
  skeleton_ = inner_skeleton_ = 1;
}

void PictureCensus::measure_skeleton(const Lines& inner) {
  const Lines skeleton = thinned(marks_);
  for (Index pixel = 0; pixel < skeleton.size(); ++pixel) {
    skeleton_ += skeleton.data()[pixel];
    inner_skeleton_ += skeleton.data()[pixel] & inner.data()[pixel];
  }
  // A line that leaves the picture does not end there.
  const Index margin = area_ / std::max<Index>(skeleton_, 1) + 1;
  for (Index y = margin; y < skeleton.shape(0) - margin; ++y) {
    for (Index x = margin; x < skeleton.shape(1) - margin; ++x) {
      if (skeleton(y, x) == 0) continue;
      int around = 0;
      for (Index i = 0; i < 9; ++i) around += skeleton(y - 1 + i / 3, x - 1 + i % 3);
      ends_ += around <= 2 ? 1 : 0;
    }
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
  // Thick marks must be eight times as long as they are wide, since short ones may be rods.
  const bool are_short =
      fraction(2 * skeleton_, ends_) < 8 * fraction(area_, skeleton_) && ends_ > 0;
  const bool are_lines = narrowness > 0.42 && !(are_short && 2 * inner_skeleton_ > skeleton_);
  if (may_be_lines) return are_lines ? Verdict::lines : Verdict::wide_lines;
  if (fraction(isolated_, outline_) > 0.1) return Verdict::gradual;
  return values_ == 2 && narrowness >= 0.12 && is_elongated() ? Verdict::wide_lines
                                                              : Verdict::areas;
}

bool PictureCensus::is_elongated() const {
  // A ragged blob also has a long skeleton, and many round ones have long sides, but only lines
  // have both.
  return 100 * skeleton_ > 44 * beside_ground_ && beside_ground_ * beside_ground_ > 150 * area_;
}

bool PictureCensus::is_telling() const {
  return verdict() == Verdict::areas ? 100 * (area_ - outline_) > marks_.size()
                                     : outline_ > 4 * std::ranges::max(marks_.shape());
}

}  // namespace damascene::bsds
