#pragma once
#include <cstdint>
#include <vector>

#include <damascene/view.hpp>

namespace damascene::bsds {

/// A `Matcher` maintains the optimal matching to one annotator as detections come and go.
///
/// The matching has maximum weight, where a pair weighs the cost of an unmatched true pixel, less
/// its distance. Each vertex has a price (its dual variable), which is 0 if it is unmatched. The
/// prices at an edge's ends add up to its weight if it is matched, and to no less otherwise, which
/// proves optimality. A change breaks this at one vertex only, and one short search repairs it.
class Matcher {
 public:
  Matcher(View<const std::uint8_t, 2> truth, double radius);

  /// Pixels are row-major indices. Each must be absent before `add`, and present before `remove`.
  void add(Index pixel);
  void remove(Index pixel);

  Index true_pixels() const { return std::ssize(true_pixels_); }

  /// Calls `visit(detected pixel, true pixel)` for each matched pair.
  template <class Visit>
  void for_each_pair(const Visit& visit) const {
    for (std::size_t truth = 0; truth < true_pixels_.size(); ++truth) {
      const int partner = vertices_[truth].partner;
      if (partner != none)
        visit(detected_pixels_[partner - true_pixels_.size()], true_pixels_[truth]);
    }
  }

 private:
  static constexpr int none = -1;

  struct Edge {
    int to;
    int weight;
  };

  struct Vertex {
    int price = 0;
    int partner = none;
    // `distance` and `reached_from` are valid only if `search` is the current search's number.
    int distance = 0;
    int reached_from = none;
    std::int64_t search = 0;
  };

  std::vector<Edge> edges_of(Index pixel) const;
  /// Restores optimality at an unmatched vertex whose price is above 0.
  void settle(int root);

  Index height_;
  Index width_;
  int whole_radius_;
  std::vector<int> half_widths_;  ///< The disc's half-widths are indexed by |dy|.
  std::vector<int> weights_;      ///< The edge weights are indexed by squared distance.
  /// The true pixels are the first vertices, in row order, so a disc's row is a range of them.
  std::vector<Index> true_pixels_;
  std::vector<int> true_pixels_before_;
  std::vector<Index> detected_pixels_;
  std::vector<int> vertex_of_detection_;
  std::vector<Vertex> vertices_;
  std::vector<std::vector<Edge>> edges_;

  std::int64_t search_ = 0;
  std::vector<std::uint64_t> queue_;
  std::vector<int> settled_;
};

}  // namespace damascene::bsds
