#pragma once
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include <damascene/view.hpp>

namespace damascene::bsds {

/// A `Matcher` maintains the optimal matching to one annotator as detections come and go.
///
/// The matching has maximum weight, where a pair weighs the cost of an unmatched true pixel, less
/// its distance. Each vertex has a price (its dual variable), which is 0 if it is unmatched. The
/// prices at an edge's ends add up to its weight if it is matched, and to no less otherwise, which
/// proves optimality. A change breaks this at one vertex only, and one search repairs it:
/// Dijkstra's over alternating paths, with each edge as long as its slack. The search ends at an
/// unmatched vertex on the other side, or at one on its own side whose price falls to 0, which then
/// yields its partner.
///
/// A larger radius gives each vertex more edges. So near true pixels lie in groups, and a detection
/// meets a whole group with a few vector instructions.
class Matcher {
 public:
  Matcher(View<const std::uint8_t, 2> truth, double radius);

  /// Pixels are row-major indices. Added ones must have been absent, and removed ones present.
  void add(Index pixel);
  /// Where a line moves, its new pixels take the old ones' partners, which spares long searches.
  /// Returns false, and leaves the matcher unusable, once all its wide searches together have
  /// settled more than `patience` vertices.
  bool replace(std::span<const Index> removed, std::span<const Index> added,
               Index patience = INT64_MAX);

  /// Calls `visit(detected pixel, true pixel)` for each matched pair.
  template <class Visit>
  void for_each_pair(const Visit& visit) const {
    for (const auto& [pixel, slot] : true_pixels_) {
      const int partner = groups_[slot / lanes].partner[slot % lanes];
      if (partner != none) visit(Index{detections_[partner].pixel}, Index{pixel});
    }
  }

 private:
  static constexpr int none = -1;
  static constexpr int far = 1 << 29;
  static constexpr int lanes = 8;
  static constexpr int tile_side = 16;
  using Lanes = std::array<int, lanes>;

  /// A `Group` holds true pixels of one tile. A pixel's slot is `lanes` x its group plus its lane.
  struct alignas(sizeof(Lanes)) Group {
    Lanes price, partner;
    Lanes rank;  ///< The rank in row order breaks ties.
    Lanes distance, reached_from;
    Lanes waiting;  ///< This is the distance until the pixel is settled, and then `far`.
    Lanes y, x;
  };

  /// A `Link` holds a detection's edges to one group. A lane without an edge weighs `-far`.
  struct Link {
    Lanes weight;
    int group, detection;
  };

  struct Detection {
    int pixel, first_link, end_link;
    int price = 0;
    int partner = none;
    int distance = far;
    int reached_from = none;
  };

  /// A search's best `End` so far is a free vertex or a yielding one.
  struct End {
    int distance = far;
    int vertex = none;
    bool yields = false;
  };

  struct TruePixel {
    int pixel, slot;
  };

  int& at(Lanes Group::*field, int slot) { return (groups_[slot / lanes].*field)[slot % lanes]; }
  void group_true_pixels();
  void append_links(Index pixel);

  /// These restore optimality at an unmatched vertex whose price is above 0.
  void settle_detection(int root);
  void settle_true_pixel(int root);
  void scan_detection(int from, int distance, End& end);
  void scan_true_pixel(int from, int distance, End& end);
  /// Settles and returns the nearest waiting true pixel, if it is nearer than `limit`.
  int take_nearest(int limit);
  void end_search();

  int height_, width_, tiles_across_;
  int whole_radius_;
  std::vector<int> weights_;  ///< The weights are indexed by squared distance, and end with `-far`.
  std::vector<TruePixel> true_pixels_;
  std::vector<Group> groups_;
  std::vector<int> first_group_of_tile_;
  std::vector<std::vector<int>> links_of_group_;  ///< These lead to the present detections.
  std::vector<Link> links_;
  std::vector<Detection> detections_;
  std::vector<int> detection_at_;
  Index settled_in_wide_searches_ = 0;

  // These serve one search at a time.
  std::vector<int> reached_, settled_, waiting_groups_;
  /// A waiting group has a place in `waiting_groups_`, and its least distance at the same place.
  std::vector<int> place_of_group_, least_waiting_;
  std::vector<std::uint64_t> queue_;
};

}  // namespace damascene::bsds
