#include "matcher.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <damascene/bsds.hpp>

#include "core/checks.hpp"

namespace damascene::bsds {
namespace {

constexpr const char* matcher_stage = "matcher";
/// This limit on the radius keeps prices and path lengths well within an int.
constexpr double farthest_pair = 1000;

}  // namespace

Matcher::Matcher(View<const std::uint8_t, 2> truth, double radius)
    : height_(truth.shape(0)), width_(truth.shape(1)) {
  detail::require_range(matcher_stage, "the distance in pixels", radius, 0, farthest_pair);
  detail::require_range(matcher_stage, "the number of pixels", static_cast<double>(truth.size()), 1,
                        std::numeric_limits<int>::max() / 2.0);
  whole_radius_ = static_cast<int>(radius);
  // The cost is at least 1, so that coinciding pixels still match when the radius is 0.
  const double leftover_cost = std::max(std::ceil(100 * 100 * radius), 1.0);
  for (int squared = 0; squared <= radius * radius; ++squared) {
    weights_.push_back(static_cast<int>(leftover_cost - std::round(100 * std::sqrt(squared))));
  }
  for (int dy = 0; dy <= whole_radius_; ++dy) {
    half_widths_.push_back(static_cast<int>(std::sqrt(std::ssize(weights_) - 1 - dy * dy)));
  }

  true_pixels_before_.resize(truth.size() + 1);
  for (Index y = 0, pixel = 0; y < height_; ++y) {
    for (Index x = 0; x < width_; ++x, ++pixel) {
      if (truth(y, x) != 0) true_pixels_.push_back(pixel);
      true_pixels_before_[pixel + 1] = static_cast<int>(true_pixels_.size());
    }
  }
  vertex_of_detection_.assign(truth.size(), none);
  vertices_.resize(true_pixels_.size());
  edges_.resize(true_pixels_.size());
}

std::vector<Matcher::Edge> Matcher::edges_of(Index pixel) const {
  const Index y = pixel / width_;
  const Index x = pixel % width_;
  std::vector<Edge> edges;
  for (Index row = std::max<Index>(y - whole_radius_, 0);
       row <= std::min(y + whole_radius_, height_ - 1); ++row) {
    const Index half_width = half_widths_[std::abs(row - y)];
    const int first = true_pixels_before_[row * width_ + std::max<Index>(x - half_width, 0)];
    const int end = true_pixels_before_[row * width_ + std::min(x + half_width + 1, width_)];
    for (int truth = first; truth < end; ++truth) {
      const Index dx = true_pixels_[truth] - row * width_ - x;
      if (edges.empty()) edges.reserve(16);
      edges.push_back({truth, weights_[(row - y) * (row - y) + dx * dx]});
    }
  }
  return edges;
}

void Matcher::add(Index pixel) {
  int& vertex = vertex_of_detection_[pixel];
  if (vertex == none) {
    std::vector<Edge> edges = edges_of(pixel);
    if (edges.empty()) return;
    vertex = static_cast<int>(vertices_.size());
    vertices_.emplace_back();
    edges_.push_back(std::move(edges));
    detected_pixels_.push_back(pixel);
  }
  int price = 0;
  for (const Edge& edge : edges_[vertex]) {
    edges_[edge.to].push_back({vertex, edge.weight});
    price = std::max(price, edge.weight - vertices_[edge.to].price);
  }
  vertices_[vertex].price = price;
  if (price > 0) settle(vertex);
}

void Matcher::remove(Index pixel) {
  const int vertex = vertex_of_detection_[pixel];
  if (vertex == none) return;
  for (const Edge& edge : edges_[vertex]) {
    std::erase_if(edges_[edge.to], [&](const Edge& back) { return back.to == vertex; });
  }
  const int partner = std::exchange(vertices_[vertex].partner, none);
  if (partner == none) return;
  vertices_[partner].partner = none;
  if (vertices_[partner].price > 0) settle(partner);
}

// Runs Dijkstra's search over alternating paths, with each edge as long as its slack. It ends at an
// unmatched vertex on the other side, or at one on the root's side whose price falls to 0, which
// then gives up its partner.
void Matcher::settle(int root) {
  ++search_;
  queue_.clear();
  settled_.clear();
  int shortest = std::numeric_limits<int>::max();
  int free_end = none;
  int yielding = none;

  const auto scan = [&](int from, int distance) {
    const int base = distance + vertices_[from].price;
    if (base < shortest) {
      shortest = base;
      yielding = from;
      free_end = none;
    }
    for (const Edge& edge : edges_[from]) {
      Vertex& to = vertices_[edge.to];
      const int through = base + to.price - edge.weight;
      if (through >= shortest || (to.search == search_ && to.distance <= through)) continue;
      to.search = search_;
      to.distance = through;
      to.reached_from = from;
      if (to.partner == none) {
        shortest = through;
        free_end = edge.to;
      } else {
        queue_.push_back(static_cast<std::uint64_t>(through) << 32 |
                         static_cast<unsigned>(edge.to));
        std::push_heap(queue_.begin(), queue_.end(), std::greater<>());
      }
    }
  };
  scan(root, 0);
  while (!queue_.empty() && static_cast<int>(queue_.front() >> 32) < shortest) {
    const auto distance = static_cast<int>(queue_.front() >> 32);
    const auto vertex = static_cast<int>(queue_.front() & 0xffffffffU);
    std::pop_heap(queue_.begin(), queue_.end(), std::greater<>());
    queue_.pop_back();
    if (distance > vertices_[vertex].distance) continue;
    settled_.push_back(vertex);
    scan(vertices_[vertex].partner, distance);
  }

  vertices_[root].price -= shortest;
  for (const int vertex : settled_) {
    const int change = shortest - vertices_[vertex].distance;
    vertices_[vertex].price += change;
    vertices_[vertices_[vertex].partner].price -= change;
  }
  int vertex = free_end != none ? free_end : std::exchange(vertices_[yielding].partner, none);
  while (vertex != none) {
    const int from = vertices_[vertex].reached_from;
    vertices_[vertex].partner = from;
    vertex = std::exchange(vertices_[from].partner, vertex);
  }
}

std::vector<PixelPair> match_boundaries(View<const std::uint8_t, 2> detected,
                                        View<const std::uint8_t, 2> truth, double radius) {
  detail::require_shape(matcher_stage, "detected", detected.shape(), truth.shape());
  detail::require(detected.memory() == Memory::host && truth.memory() == Memory::host,
                  matcher_stage, "the maps must lie in host memory");
  Matcher matcher(truth, radius);
  for (Index y = 0; y < detected.shape(0); ++y) {
    for (Index x = 0; x < detected.shape(1); ++x) {
      if (detected(y, x) != 0) matcher.add(y * detected.shape(1) + x);
    }
  }
  std::vector<PixelPair> pairs;
  matcher.for_each_pair([&](Index found, Index real) { pairs.push_back({found, real}); });
  return pairs;
}

}  // namespace damascene::bsds
