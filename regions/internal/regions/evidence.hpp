// A selection gives each leaf a belief, from 0 to 1, that it is part of the object. A few rounds
// describe each leaf by the prompt and by the beliefs so far, and score that with a small
// perceptron. The annotator's selection.js does the same, so the two must change together. Every
// feature is a continuous function of the beliefs, in doubles, so rounding cannot make their masks
// differ.
#pragma once
#include <algorithm>
#include <array>

#include "regions/leaf_graph.hpp"

namespace damascene::detail {

/// `Evidence` holds what one prompt says about each leaf.
class Evidence {
 public:
  static constexpr int feature_count = 50, hidden_units = 32;
  /// A round has, for each hidden unit, a weight for each feature, a bias and the unit's own
  /// weight. One more bias ends it.
  static constexpr int round_size = hidden_units * (feature_count + 2) + 1;
  using Features = std::array<double, feature_count>;

  /// A `Patch` sums the pixels of a leaf that lie in the box. It counts from the box's middle.
  struct Patch {
    double area = 0, y = 0, x = 0, yy = 0, xx = 0, yx = 0;
    void add(const Patch& other, double weight);
  };

  /// The prompt must have passed `checked`.
  Evidence(const Hierarchy& hierarchy, Prompt prompt);

  /// Returns the prompt without its clicks on masked pixels, and with its box as that counts.
  static Prompt checked(const Hierarchy& hierarchy, const Prompt& prompt);

  const Box& box() const { return box_; }
  /// Returns the leaves that may be part of the object. The others' beliefs stay 0.
  const std::vector<std::int32_t>& candidates() const { return candidates_; }
  /// Returns each leaf's belief after the rounds that `weights` holds.
  std::vector<double> believe(std::span<const double> weights) const;
  /// Returns the features of each candidate.
  std::vector<Features> describe(const std::vector<double>& beliefs) const;
  /// Returns the sums of the believed object, which has at least a pixel's area.
  Patch object(const std::vector<double>& beliefs) const;

 private:
  struct Node {
    double area = 0, boxed_area = 0;
    Box extent{INT32_MAX, INT32_MAX, 0, 0};  ///< The extent bounds the pixels in the box.
    std::array<double, 2> clicks{};  ///< These are the firmest clicks inside and outside, or 0.
  };
  static constexpr int bands = 4, ancestor_features = 5 * bands + 2;
  using Ancestry = std::array<double, ancestor_features>;

  double height_of(float stored) const { return std::min(gain_ * stored, 1.0); }
  double gain_for_clicks() const;
  double firmness_of(const Click& click) const;
  void measure_nodes();
  void choose_candidates();
  std::vector<double> distances_from(std::vector<double> starts) const;
  std::vector<Ancestry> describe_ancestors(const std::vector<double>& beliefs, double size) const;

  const Hierarchy& hierarchy_;
  const LeafGraph& graph_;
  Prompt prompt_;
  Box box_;
  double middle_y_, middle_x_;
  double gain_;
  std::array<std::vector<double>, 2> firmness_;  ///< Each click inside and outside has one.
  std::vector<Patch> patches_;
  std::vector<Node> nodes_;
  std::vector<std::int32_t> candidates_;
  /// These lead to the clicks inside, to those outside, and to what surrounds the box.
  std::array<std::vector<double>, 3> distances_;
};

/// Returns the weights of all rounds, as the recipe has fitted them.
std::span<const double> selection_weights();
/// Does the work of `select_object` with any weights.
void select_with(std::span<const double> weights, const Hierarchy& hierarchy, const Prompt& given,
                 View<std::uint8_t, 2> mask);

}  // namespace damascene::detail
