#pragma once
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <damascene/view.hpp>

#include "matching.hpp"
#include "pixel_groups.hpp"
#include "pixel_set.hpp"

namespace damascene::bsds {

/// A `Matcher` maintains the matching of least cost to one annotator as detections come and go.
///
/// The matching has maximum weight, where a pair weighs the outlier cost of an unmatched true
/// pixel, less its distance. Each vertex has a price (its dual variable), which is 0 if it is
/// unmatched. The prices at an edge's ends add up to its weight if it is matched, and to no less
/// otherwise, which proves optimality. A change breaks this at one vertex only, and one search
/// repairs it: Dijkstra's over alternating paths, with each edge as long as its slack. The search
/// ends at an unmatched vertex on the other side, or at one on its own side whose price falls to 0,
/// which then yields its partner.
///
/// Each true pixel has a slot in a group, and its partner lies in the same slot. So a search from
/// either side goes from slot to slot, and meets a whole group with a few vector instructions.
class Matcher {
 public:
  /// With this outlier cost the matching is a largest one, short of a path of 670 000 pixels, and
  /// has the detections of the cheapest. After a removal its true pixels may be other ones.
  static constexpr int prohibitive_cost = 1 << 27;

  /// These detections got a partner or lost it. One that did both is in both lists.
  struct Change {
    std::vector<int> paired, unpaired;
  };

  /// Costs are in hundredths of a pixel.
  Matcher(View<const std::uint8_t, 2> lines, double radius, int outlier_cost = prohibitive_cost);

  /// Pixels are row-major indices. Added ones must have been absent, and removed ones present.
  /// Where a line moves, its new pixels take the old ones' partners, which spares long searches.
  Change replace(std::span<const Index> removed, std::span<const Index> added);

  /// Calls `visit(detected pixel, true pixel)` for each matched pair.
  template <class Visit>
  void for_each_pair(const Visit& visit) const {
    for (int slot = 0; slot < lanes * std::ssize(groups_); ++slot) {
      const Vertex found = vertex(detections, slot);
      if (found.y != absent) visit(Index{pixel_of(found)}, Index{pixel_of(vertex(truth, slot))});
    }
  }

 private:
  static constexpr int none = -1;
  static constexpr int lanes = PixelGroup::lanes;
  static constexpr int absent = PixelGroup::absent;
  using Lanes = PixelGroup::Lanes;

  enum Side { truth, detections };

  struct Vertex {
    int y = absent, x = 0, price = 0;
    int first_link = 0, links = 0;  ///< Only a detection in a slot has links.
  };

  /// A `Link` holds the costs of a vertex's edges to one group. Matched detections keep theirs.
  struct Link {
    Lanes costs;
    int group;
  };

  /// A slot's number is `lanes` x its group plus its lane.
  struct alignas(sizeof(Lanes)) Group {
    std::array<PixelGroup, 2> places;  ///< These and the prices are indexed by side.
    std::array<Lanes, 2> prices;
    Lanes distance, reached_from;
    Lanes first_link, links;
  };

  /// A `Search` spreads from its root level by level, where a level is one distance.
  struct Search {
    int level = 0;          ///< All slots up to this distance have been queued.
    int limit = 0;          ///< This is the distance of the best end so far.
    int end = none;         ///< The path to that end stops at this slot, or at the root.
    int free_pixel = none;  ///< The end is this unmatched detection, which has no slot.
    int queued = 0, open = 0, wide_levels = 0;
  };

  Vertex vertex(Side side, unsigned slot) const {
    const Group& group = groups_[slot / lanes];
    const unsigned lane = slot % lanes;
    return {group.places[side].y[lane], group.places[side].x[lane], group.prices[side][lane],
            group.first_link[lane], group.links[lane]};
  }
  int pixel_of(const Vertex& one) const { return one.y * width_ + one.x; }
  /// Puts a detection into a slot, and returns the one that was there.
  Vertex exchange(unsigned slot, const Vertex& detection);
  int reached_from(unsigned slot) const { return groups_[slot / lanes].reached_from[slot % lanes]; }

  /// Returns a detection with the lowest price that the true pixels' prices allow, and lists its
  /// edges in `new_links_`.
  Vertex priced(int pixel);
  void keep_links(Vertex& detection);
  void drop_links(const Vertex& detection);

  void add(int pixel, Change& change);
  /// Takes a matched detection out of its slot, and returns the slot.
  int vacate(int pixel);
  /// Restores optimality at a true pixel that has lost its partner.
  void rematch(int slot, Change& change);

  /// Finds the best end from an unmatched root, and adjusts all prices but the root's.
  template <Side From>
  Search search_from(const Vertex& root, int root_slot);
  /// Queues a slot at the search's level, and sees whether its vertex on `side` is a better end.
  void enqueue(Side side, int number, int lane, Search& search);
  /// Shortens the distances by the links of a vertex on `side`, which lies in the slot `from`.
  void relax(Side side, std::span<const Link> links, int price, int from, Search& search);
  void scan_true_pixel(const Vertex& from, int slot, Search& search);
  void scan_unmatched(const Vertex& from, int slot, Search& search);
  /// Queues the nearest slots that remain, and returns false if they are no nearer than the end.
  bool next_level(Side side, Search& search);
  void close_spent_groups(Search& search);

  double radius_;
  Shape<2> size_;
  int width_, max_square_, outlier_cost_;
  Disc disc_;
  PixelSet unmatched_;  ///< These are the detections without a slot.
  std::vector<Group> groups_;
  /// These find the groups with near vertices of each side. A detection may lie a radius from its
  /// slot, so its index reaches twice as far, and is built only once a removal needs it.
  std::array<std::optional<GroupIndex>, 2> indices_;
  std::vector<Link> links_, new_links_;
  std::vector<std::vector<int>> spare_links_;  ///< These start the unused runs of each length.
  Poller poller_;

  // These serve one search at a time. An open group may hold slots that are still to be queued.
  std::vector<int> queue_, open_, closed_, is_open_;
};

}  // namespace damascene::bsds
