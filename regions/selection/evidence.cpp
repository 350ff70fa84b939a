#include "regions/evidence.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>

#include <fmt/format.h>

#include "core/checks.hpp"
#include "core/portable.hpp"

namespace damascene::detail {
namespace {

constexpr const char* selection_stage = "select";
/// A path that is longer than this is as good as none.
constexpr double far_distance = 4;

Box united(const Box& a, const Box& b) {
  return {min(a.top, b.top), min(a.left, b.left), max(a.bottom, b.bottom), max(a.right, b.right)};
}

double area_of(const Box& box) {
  return static_cast<double>(max<Index>(box.bottom - box.top, 0) *
                             max<Index>(box.right - box.left, 0));
}

/// Compares two areas. The result stays within the range of the other features.
double log_ratio(double area, double other) {
  return std::clamp(std::log(area / other) / 4, -1.5, 1.5);
}

}  // namespace

void Evidence::Patch::add(const Patch& other, double weight) {
  for (double Patch::*sum :
       {&Patch::area, &Patch::y, &Patch::x, &Patch::yy, &Patch::xx, &Patch::yx})
    this->*sum += weight * other.*sum;
}

Prompt Evidence::checked(const Hierarchy& hierarchy, const Prompt& prompt) {
  const View<const std::int32_t, 2> leaves = hierarchy.leaves();
  require(!leaves.empty(), selection_stage, "the hierarchy is empty");
  const Index height = leaves.shape(0), width = leaves.shape(1);
  const auto refuse = [&](const std::string& what) {
    throw InvalidArgument(fmt::format("{}: {} the image, which has {} rows and {} columns",
                                      selection_stage, what, height, width));
  };
  Prompt result = prompt;
  for (std::vector<Click>* clicks : {&result.inside, &result.outside}) {
    std::erase_if(*clicks, [&](const Click& click) {
      if (!within(click.y, height) || !within(click.x, width))
        refuse(fmt::format("the click at row {} and column {} lies outside", click.y, click.x));
      return leaves(click.y, click.x) < 0;
    });
  }
  if (!prompt.box) return result;
  const auto [top, left, bottom, right] = *prompt.box;
  Box box{max<Index>(top, 0), max<Index>(left, 0), min(bottom, height), min(right, width)};
  if (box.top >= box.bottom || box.left >= box.right) {
    refuse(fmt::format("the box with top {}, left {}, bottom {} and right {} holds no pixel of",
                       top, left, bottom, right));
  }
  // A click beyond the box is the middle of a missing part, so the box grows as far again.
  const Box given = box;
  for (const auto [y, x] : result.inside) {
    const Index beyond = std::max(
        {given.top - y, given.left - x, y + 1 - given.bottom, x + 1 - given.right, Index{0}});
    box = united(box, {max<Index>(y - beyond, 0), max<Index>(x - beyond, 0),
                       min(y + 1 + beyond, height), min(x + 1 + beyond, width)});
  }
  result.box = box;
  return result;
}

Evidence::Evidence(const Hierarchy& hierarchy, Prompt prompt)
    : hierarchy_(hierarchy),
      graph_(leaf_graph_of(hierarchy)),
      prompt_(std::move(prompt)),
      box_(prompt_.box.value_or(
          Box{0, 0, hierarchy.leaves().shape(0), hierarchy.leaves().shape(1)})),
      middle_y_(static_cast<double>(box_.top + box_.bottom - 1) / 2),
      middle_x_(static_cast<double>(box_.left + box_.right - 1) / 2),
      gain_(gain_for_clicks()),
      patches_(hierarchy.leaf_count()),
      nodes_(hierarchy.parents().size()) {
  measure_nodes();
  distances_.fill(std::vector(patches_.size(), far_distance));
  for (std::int32_t leaf = 0; leaf < std::ssize(patches_); ++leaf) {
    const Node& node = nodes_[leaf];
    for (const int side : {0, 1}) {
      if (node.clicks[side] > 0) distances_[side][leaf] = (1 - node.clicks[side]) / 2;
    }
    if (2 * node.boxed_area < node.area || (!prompt_.box && graph_.border_lengths[leaf] > 0))
      distances_[2][leaf] = 0;
  }
  for (std::vector<double>& distances : distances_)
    distances = distances_from(std::move(distances));
  choose_candidates();
}

/// A model may see only faint boundaries in an image that is unlike its own, such as one of cells.
/// A click would then flood it. So the heights are raised until a firm boundary holds the clicks.
double Evidence::gain_for_clicks() const {
  constexpr double flooded_share = 0.8, firm_height = 0.6, most_gain = 30;
  if (prompt_.box) return 1;
  double highest = firm_height / most_gain;
  for (const auto [y, x] : prompt_.inside) {
    std::int32_t node = hierarchy_.leaves()(y, x);
    while (graph_.areas[node] <= flooded_share * graph_.areas.back())
      node = hierarchy_.parents()[node];
    highest = max<double>(highest, hierarchy_.heights()[node]);
  }
  return max(firm_height / highest, 1.0);
}

/// A click beside a strong boundary more likely mends a sliver than means the region that it hits.
double Evidence::firmness_of(const Click& click) const {
  const View<const std::int32_t, 2> leaves = hierarchy_.leaves();
  double firmness = 1;
  for (const Index radius : {1, 2, 4}) {
    double highest = 0;
    for (Index way = 0; way < 9; ++way) {
      const Index y = click.y + (way / 3 - 1) * radius, x = click.x + (way % 3 - 1) * radius;
      if (!within(y, leaves.shape(0)) || !within(x, leaves.shape(1))) continue;
      for (const LeafGraph::Link& link : graph_.links_of(leaves(click.y, click.x))) {
        if (link.leaf == leaves(y, x)) highest = max(highest, height_of(link.height));
      }
    }
    firmness -= 0.3 * min(2 * highest, 1.0);
  }
  return firmness;
}

/// Without a box, a huge hierarchy is scored only around the clicks, which keeps a prompt quick.
void Evidence::choose_candidates() {
  const std::size_t most = 2500 + 250 * prompt_.inside.size();
  double farthest = INFINITY;
  if (!prompt_.box && most < patches_.size()) {
    std::vector<double> distances = distances_[0];
    std::ranges::nth_element(distances, distances.begin() + static_cast<Index>(most));
    farthest = distances[most];
  }
  for (std::int32_t leaf = 0; leaf < std::ssize(patches_); ++leaf) {
    if (patches_[leaf].area > 0 && (distances_[0][leaf] < farthest || nodes_[leaf].clicks[0] > 0))
      candidates_.push_back(leaf);
  }
}

void Evidence::measure_nodes() {
  for (Index row = box_.top; row < box_.bottom; ++row) {
    for (const LeafGraph::Run& run : graph_.runs_in(row)) {
      const Index left = max<Index>(run.left, box_.left), right = min<Index>(run.right, box_.right);
      if (left >= right) continue;
      const auto length = static_cast<double>(right - left);
      const double y = static_cast<double>(row) - middle_y_;
      const double x = static_cast<double>(left + right - 1) / 2 - middle_x_;
      patches_[run.leaf].add({1, y, x, y * y + 1.0 / 12, x * x + length * length / 12, y * x},
                             length);
      nodes_[run.leaf].extent = united(nodes_[run.leaf].extent, {row, left, row + 1, right});
    }
  }
  for (const int side : {0, 1}) {
    for (const auto [y, x] : side == 0 ? prompt_.inside : prompt_.outside) {
      double& firmest = nodes_[hierarchy_.leaves()(y, x)].clicks[side];
      firmest = max(firmest, firmness_[side].emplace_back(firmness_of({y, x})));
    }
  }
  for (std::size_t leaf = 0; leaf < patches_.size(); ++leaf) {
    nodes_[leaf].area = graph_.areas[leaf];
    nodes_[leaf].boxed_area = patches_[leaf].area;
  }
  for (std::size_t child = 0; child + 1 < nodes_.size(); ++child) {
    const Node& node = nodes_[child];
    Node& parent = nodes_[hierarchy_.parents()[child]];
    parent = {parent.area + node.area,
              parent.boxed_area + node.boxed_area,
              united(parent.extent, node.extent),
              {max(parent.clicks[0], node.clicks[0]), max(parent.clicks[1], node.clicks[1])}};
  }
}

/// A path's length is the sum of the heights that it crosses. Paths stay in the box.
std::vector<double> Evidence::distances_from(std::vector<double> starts) const {
  using Entry = std::pair<double, std::int32_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
  for (std::int32_t leaf = 0; leaf < std::ssize(starts); ++leaf) {
    if (starts[leaf] < far_distance) queue.emplace(starts[leaf], leaf);
  }
  while (!queue.empty()) {
    const auto [distance, leaf] = queue.top();
    queue.pop();
    if (distance > starts[leaf]) continue;
    for (const LeafGraph::Link& link : graph_.links_of(leaf)) {
      const double farther = distance + height_of(link.height);
      if (farther < starts[link.leaf] && patches_[link.leaf].area > 0)
        queue.emplace(starts[link.leaf] = farther, link.leaf);
    }
  }
  return starts;
}

Evidence::Patch Evidence::object(const std::vector<double>& beliefs) const {
  Patch sums{.area = 1};
  for (const std::int32_t leaf : candidates_) sums.add(patches_[leaf], beliefs[leaf]);
  return sums;
}

/// Describes the region that holds each node, as the mean over the cuts in each band of
/// thresholds. The last two features say how well its best ancestor fits the object and the box.
std::vector<Evidence::Ancestry> Evidence::describe_ancestors(const std::vector<double>& beliefs,
                                                             double size) const {
  constexpr double limits[bands + 1] = {0, 0.1, 0.25, 0.5, 1};
  const std::vector<std::int32_t>& parents = hierarchy_.parents();
  const Index root = std::ssize(parents) - 1;
  std::vector<double> believed(parents.size());
  for (const std::int32_t leaf : candidates_) believed[leaf] = beliefs[leaf] * patches_[leaf].area;
  for (Index node = 0; node < root; ++node) believed[parents[node]] += believed[node];

  std::vector<Ancestry> all(parents.size());
  for (Index index = root; index >= 0; --index) {
    const Node& node = nodes_[index];
    if (node.boxed_area == 0) continue;
    Ancestry& ancestry = all[index] = all[parents[index]];
    const double from = height_of(hierarchy_.heights()[index]);
    const double to = index == root ? 1 : height_of(hierarchy_.heights()[parents[index]]);
    const double boxed = node.boxed_area / node.area;
    const double values[] = {boxed, node.clicks[0], node.clicks[1],
                             believed[index] / node.boxed_area, log_ratio(node.area, size)};
    for (int band = 0; band < bands; ++band) {
      const double life = min(to, limits[band + 1]) - max(from, limits[band]);
      for (int i = 0; life > 0 && i < 5; ++i)
        ancestry[5 * band + i] += values[i] * life / (limits[band + 1] - limits[band]);
    }
    double& best_overlap = ancestry[ancestor_features - 2];
    double& best_extent = ancestry[ancestor_features - 1];
    best_overlap = max(best_overlap, believed[index] / (node.area + size - believed[index]));
    best_extent = max(best_extent, boxed * boxed * area_of(node.extent) / area_of(box_));
  }
  return all;
}

std::vector<Evidence::Features> Evidence::describe(const std::vector<double>& beliefs) const {
  const Patch whole = object(beliefs);
  const double size = whole.area, mean_y = whole.y / size, mean_x = whole.x / size;
  const double spread_y = whole.yy / size - mean_y * mean_y + 1;
  const double spread_x = whole.xx / size - mean_x * mean_x + 1;
  const double slant = whole.yx / size - mean_y * mean_x;
  const auto box_height = static_cast<double>(box_.bottom - box_.top);
  const auto box_width = static_cast<double>(box_.right - box_.left);
  const std::vector<Ancestry> ancestries = describe_ancestors(beliefs, size);

  std::vector<Features> all;
  all.reserve(candidates_.size());
  for (const std::int32_t leaf : candidates_) {
    const Node& node = nodes_[leaf];
    Patch mean;
    mean.add(patches_[leaf], 1 / node.boxed_area);
    // These are the second moments of the leaf's pixels about a point.
    const auto moments_about = [&](double y, double x) {
      return std::array{mean.yy - 2 * y * mean.y + y * y, mean.xx - 2 * x * mean.x + x * x,
                        mean.yx - y * mean.x - x * mean.y + y * x};
    };
    double* next = all.emplace_back().data();
    const auto add = [&](std::initializer_list<double> values) {
      next = std::copy(values.begin(), values.end(), next);
    };
    add({prompt_.box ? 1.0 : 0.0, log_ratio(size, area_of(box_)), beliefs[leaf],
         node.boxed_area / node.area, log_ratio(node.boxed_area, size)});

    const double down = 4 * mean.yy / (box_height * box_height);
    const double across = 4 * mean.xx / (box_width * box_width);
    const std::array touches{node.extent.top == box_.top, node.extent.left == box_.left,
                             node.extent.bottom == box_.bottom, node.extent.right == box_.right};
    const auto [yy, xx, yx] = moments_about(mean_y, mean_x);
    const double mahalanobis =
        (yy * spread_x + xx * spread_y - 2 * yx * slant) / (spread_y * spread_x - slant * slant);
    add({max(down, across), min(down, across),
         static_cast<double>(std::ranges::count(touches, true)) / 2, 4 / (4 + mahalanobis)});

    for (const int side : {0, 1}) {
      const std::vector<Click>& clicks = side == 0 ? prompt_.inside : prompt_.outside;
      double nearest = 0;
      for (std::size_t i = 0; i < clicks.size(); ++i) {
        const auto [y, x] = clicks[i];
        const auto moments =
            moments_about(static_cast<double>(y) - middle_y_, static_cast<double>(x) - middle_x_);
        nearest = max(nearest, firmness_[side][i] * size / (size + 8 * (moments[0] + moments[1])));
      }
      add({1 / static_cast<double>(1 + clicks.size()), nearest, node.clicks[side],
           node.clicks[side] > 0 ? 1.0 : 0.0});
    }
    for (const std::vector<double>& distances : distances_)
      add({0.15 / (0.15 + distances[leaf]), distances[leaf] / far_distance});

    // The neighbours vote by their borders' lengths, and again by their weakness or strength.
    double perimeter = graph_.border_lengths[leaf] + 1, plain = 0, weak = 0, strong = 0, open = 0;
    for (const auto [other, length, stored] : graph_.links_of(leaf)) {
      const double height = height_of(stored);
      const double vote = 2 * beliefs[other] - 1, openness = length * 0.1 / (0.1 + height);
      perimeter += length;
      plain += length * vote;
      open += openness;
      weak += openness * vote;
      strong += length * vote * height;
    }
    add({graph_.border_lengths[leaf] / perimeter, plain / perimeter, weak / (open + 1),
         2 * strong / perimeter, 2 * open / perimeter});
    std::ranges::copy(ancestries[leaf], next);
  }
  return all;
}

std::vector<double> Evidence::believe(std::span<const double> weights) const {
  std::vector<double> beliefs(patches_.size());
  for (const std::int32_t leaf : candidates_) {
    const auto reach = [&](int kind) { return 1 / (0.05 + distances_[kind][leaf]); };
    const double boxed = nodes_[leaf].boxed_area / nodes_[leaf].area;
    const double gain =
        prompt_.box ? 10 * boxed * boxed + reach(0) : 20 * max(1 - distances_[0][leaf] / 0.5, 0.0);
    beliefs[leaf] = gain / (gain + 1 + reach(1) + reach(2));
  }
  for (; std::ssize(weights) >= round_size; weights = weights.subspan(round_size)) {
    const std::vector<Features> all = describe(beliefs);
    for (std::size_t i = 0; i < all.size(); ++i) {
      double score = weights[round_size - 1];
      for (Index unit = 0; unit < hidden_units; ++unit) {
        const double* own = &weights[unit * (feature_count + 2)];
        const double sum = std::transform_reduce(all[i].begin(), all[i].end(), own, 0.0);
        score += own[feature_count + 1] * max(sum + own[feature_count], 0.0);
      }
      beliefs[candidates_[i]] = 1 / (1 + std::exp(-score));
    }
  }
  return beliefs;
}

}  // namespace damascene::detail
