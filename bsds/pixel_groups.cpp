#include "pixel_groups.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/interruption.hpp"
#include "pixel_set.hpp"

namespace damascene::bsds {
namespace {

/// A `CellRun` says that a group is near the cells from `first` to `last` of one row.
struct CellRun {
  int group, first, last;
};

}  // namespace

std::vector<PixelGroup> groups_along_contours(View<const std::uint8_t, 2> map, double radius) {
  const auto width = static_cast<int>(map.shape(1));
  const int max_spread = PixelGroup::lanes + static_cast<int>(radius);
  const Disc neighbours(map.shape(), 1.5);
  PixelSet ungrouped(map);
  std::vector<PixelGroup> groups;
  std::vector<int> stack;
  int lane = PixelGroup::lanes;
  ungrouped.for_each([&](int seed) {
    for (stack.push_back(seed); !stack.empty();) {
      const int pixel = stack.back(), y = pixel / width, x = pixel % width;
      stack.pop_back();
      if (!ungrouped.contains(pixel)) continue;
      ungrouped.erase(pixel);
      if (lane == PixelGroup::lanes || std::abs(y - groups.back().y[0]) > max_spread ||
          std::abs(x - groups.back().x[0]) > max_spread) {
        if (groups.size() % 1024 == 0) detail::Interruptible::poll();
        groups.emplace_back();
        lane = 0;
      }
      groups.back().y[lane] = y;
      groups.back().x[lane++] = x;
      neighbours.for_each(ungrouped, pixel, [&](int next) { stack.push_back(next); });
    }
  });
  return groups;
}

// A cell is a quarter to an eighth of the radius wide, so the lists hold few groups in vain.
GroupIndex::GroupIndex(std::span<const PixelGroup> groups, const Shape<2>& size, double radius)
    : shift_(std::max(static_cast<int>(std::bit_width(static_cast<unsigned>(radius))) - 3, 2)),
      cells_across_(static_cast<int>((size[1] - 1) >> shift_) + 1) {
  const auto height = static_cast<int>(size[0]), width = static_cast<int>(size[1]);
  const auto reach = static_cast<int>(radius);
  std::vector<int> half_widths;
  for (int dy = 0; dy <= reach; ++dy)
    half_widths.push_back(static_cast<int>(std::sqrt(radius * radius - dy * dy)));

  std::vector<CellRun> runs;
  for (int number = 0; number < std::ssize(groups); ++number) {
    if (number % 1024 == 0) detail::Interruptible::poll();
    const PixelGroup& group = groups[number];
    const std::span rows(group.y.begin(), std::ranges::find(group.y, PixelGroup::absent));
    const auto [top, bottom] = std::ranges::minmax(rows);
    for (int row = std::max(top - reach, 0) >> shift_;
         row <= std::min(bottom + reach, height - 1) >> shift_; ++row) {
      int left = width, right = -1;
      for (int lane = 0; lane < std::ssize(rows); ++lane) {
        const int dy =
            std::abs(rows[lane] - std::clamp(rows[lane], row << shift_, ((row + 1) << shift_) - 1));
        if (dy > reach) continue;
        left = std::min(left, std::max(group.x[lane] - half_widths[dy], 0));
        right = std::max(right, std::min(group.x[lane] + half_widths[dy], width - 1));
      }
      const int first = row * cells_across_;
      if (right >= 0) runs.push_back({number, first + (left >> shift_), first + (right >> shift_)});
    }
  }

  const auto for_each_entry = [&](const auto& visit) {
    for (std::size_t run = 0; run < runs.size(); ++run) {
      if (run % 16384 == 0) detail::Interruptible::poll();
      for (int cell = runs[run].first; cell <= runs[run].last; ++cell) visit(cell, runs[run].group);
    }
  };
  // Filling a list moves its start to the next one's, so the starts begin one place further on.
  starts_.resize(cells_across_ * (((height - 1) >> shift_) + 1) + 2);
  for_each_entry([&](int cell, int /*group*/) { ++starts_[cell + 2]; });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  groups_.resize(starts_.back());
  for_each_entry([&](int cell, int group) { groups_[starts_[cell + 1]++] = group; });
}

}  // namespace damascene::bsds
