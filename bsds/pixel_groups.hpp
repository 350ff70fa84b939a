// The matcher keeps near pixels in groups, so that a few vector instructions meet a whole group.
#pragma once
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include <damascene/view.hpp>

namespace damascene::bsds {

/// A `PixelGroup` holds the places of up to eight pixels.
struct PixelGroup {
  static constexpr int lanes = 8;
  /// An empty lane has this row, which is out of any pixel's reach.
  static constexpr int absent = -(1 << 20);
  using Lanes = std::array<int, lanes>;

  Lanes y{absent, absent, absent, absent, absent, absent, absent, absent};
  Lanes x{};
};

/// Groups the non-zero pixels along their contours. No group is much wider than `radius`.
std::vector<PixelGroup> groups_along_contours(View<const std::uint8_t, 2> map, double radius);

/// A `GroupIndex` lists the groups that are near each square cell of an image.
class GroupIndex {
 public:
  GroupIndex(std::span<const PixelGroup> groups, const Shape<2>& size, double radius);

  /// Returns the numbers of all groups with a pixel within the radius, and of a few more.
  std::span<const int> near(int y, int x) const {
    const int cell = (y >> shift_) * cells_across_ + (x >> shift_);
    return {groups_.data() + starts_[cell], groups_.data() + starts_[cell + 1]};
  }

 private:
  int shift_;  ///< A cell's side is 2 to this power.
  int cells_across_;
  std::vector<Index> starts_;
  std::vector<int> groups_;
};

}  // namespace damascene::bsds
