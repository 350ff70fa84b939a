#include "matcher.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <damascene/bsds.hpp>

#include "core/checks.hpp"
#include "core/interruption.hpp"
#include "core/simd.hpp"

namespace damascene::bsds {
namespace {

constexpr const char* matcher_stage = "matcher";
/// This limit on the radius keeps prices and path lengths well below `far`.
constexpr double farthest_pair = 1000;

using Eight = detail::Ints<8>;

Eight eight_of(const std::array<int, 8>& values) {
  return detail::load<Eight>(values.data());
}

Eight lesser(Eight a, Eight b) {
  return a < b ? a : b;
}

int least_of(Eight values) {
  for (const int step : {4, 2, 1})
    values =
        lesser(values, detail::from_lanes<Eight>([&](int lane) { return values[lane ^ step]; }));
  return values[0];
}

}  // namespace

Matcher::Matcher(View<const std::uint8_t, 2> truth, double radius)
    : height_(static_cast<int>(truth.shape(0))),
      width_(static_cast<int>(truth.shape(1))),
      tiles_across_((width_ - 1) / tile_side + 1) {
  detail::require_range(matcher_stage, "the distance in pixels", radius, 0, farthest_pair);
  detail::require_range(matcher_stage, "the number of pixels", static_cast<double>(truth.size()), 1,
                        std::numeric_limits<int>::max() / 2.0);
  whole_radius_ = static_cast<int>(radius);
  // The cost is at least 1, so that coinciding pixels still match when the radius is 0.
  const double leftover_cost = std::max(std::ceil(100 * 100 * radius), 1.0);
  for (int squared = 0; squared <= radius * radius; ++squared) {
    weights_.push_back(static_cast<int>(leftover_cost - std::round(100 * std::sqrt(squared))));
  }
  weights_.push_back(-far);
  for (int y = 0; y < height_; ++y) {
    for (int x = 0; x < width_; ++x) {
      if (truth(y, x) != 0) true_pixels_.push_back({y * width_ + x, none});
    }
  }
  group_true_pixels();
  links_of_group_.resize(groups_.size());
  place_of_group_.assign(groups_.size(), none);
  least_waiting_.assign(groups_.size() + lanes, far);
  detection_at_.assign(truth.size(), none);
}

void Matcher::group_true_pixels() {
  const auto tile_of = [&](int pixel) {
    return pixel / width_ / tile_side * tiles_across_ + pixel % width_ / tile_side;
  };
  std::vector<int> next_slots(tile_of(height_ * width_ - 1) + 1);
  for (const TruePixel& one : true_pixels_) ++next_slots[tile_of(one.pixel)];
  first_group_of_tile_ = {0};
  for (int& slot : next_slots) {
    const int count = std::exchange(slot, lanes * first_group_of_tile_.back());
    first_group_of_tile_.push_back((slot + count + lanes - 1) / lanes);
  }
  Group empty{};
  empty.partner.fill(none);
  empty.distance.fill(far);
  empty.waiting.fill(far);
  empty.y.fill(-2 * whole_radius_ - 2);
  groups_.assign(first_group_of_tile_.back(), empty);
  for (int rank = 0; auto& [pixel, slot] : true_pixels_) {
    slot = next_slots[tile_of(pixel)]++;
    at(&Group::rank, slot) = rank++;
    at(&Group::y, slot) = pixel / width_;
    at(&Group::x, slot) = pixel % width_;
  }
}

// `add` compiles its steps for AVX2, which a shared library allows only for inline functions.
inline void Matcher::append_links(Index pixel) {
  const int y = static_cast<int>(pixel) / width_, x = static_cast<int>(pixel) % width_;
  const auto tile = [](int place, int size) { return std::clamp(place, 0, size - 1) / tile_side; };
  const Eight beyond = Eight{} + (static_cast<int>(weights_.size()) - 1);
  const auto squared = [&](Eight offset) {
    const Eight length = lesser(offset < 0 ? -offset : offset, Eight{} + whole_radius_ + 1);
    return length * length;
  };
  for (int row = tile(y - whole_radius_, height_); row <= tile(y + whole_radius_, height_); ++row) {
    const int* firsts = first_group_of_tile_.data() + Index{row} * tiles_across_;
    const int end = firsts[tile(x + whole_radius_, width_) + 1];
    for (int group = firsts[tile(x - whole_radius_, width_)]; group < end; ++group) {
      const Eight squares =
          lesser(squared(eight_of(groups_[group].y) - y) + squared(eight_of(groups_[group].x) - x),
                 beyond);
      if (least_of(squares) == beyond[0]) continue;
      Link& link = links_.emplace_back(Link{{}, group, static_cast<int>(detections_.size())});
      for (int lane = 0; lane < lanes; ++lane) link.weight[lane] = weights_[squares[lane]];
    }
  }
}

void Matcher::add(Index pixel) {
  detail::Interruptible::poll();
  detail::vectorised<detail::InstructionSet::avx2>([&](auto /*unit*/) {
    int& vertex = detection_at_[pixel];
    if (vertex == none) {
      const auto first_link = static_cast<int>(links_.size());
      append_links(pixel);
      if (std::ssize(links_) == first_link) return;
      vertex = static_cast<int>(detections_.size());
      detections_.push_back({static_cast<int>(pixel), first_link, static_cast<int>(links_.size())});
    }
    Detection& detection = detections_[vertex];
    Eight loss{};
    for (int link = detection.first_link; link < detection.end_link; ++link) {
      const int group = links_[link].group;
      links_of_group_[group].push_back(link);
      loss = lesser(loss, eight_of(groups_[group].price) - eight_of(links_[link].weight));
    }
    detection.price = -least_of(loss);
    if (detection.price > 0) settle_detection(vertex);
  });
}

inline void Matcher::scan_detection(int from, int distance, End& end) {
  const Detection& detection = detections_[from];
  const int base = distance + detection.price;
  if (base < end.distance) end = {base, from, true};
  const Eight nowhere = Eight{} + far, limit = Eight{} + end.distance;
  Eight to_free = nowhere;
  for (int link = detection.first_link; link < detection.end_link; ++link) {
    const int number = links_[link].group;
    Group& group = groups_[number];
    const Eight through = base + eight_of(group.price) - eight_of(links_[link].weight);
    const Eight known = eight_of(group.distance);
    const Eight is_nearer = through < lesser(known, limit);
    if (least_of(is_nearer) == 0) continue;
    const Eight is_free = eight_of(group.partner) == none;
    to_free = lesser(to_free, is_nearer & is_free ? through : nowhere);
    detail::store(&group.distance, is_nearer ? through : known);
    detail::store(&group.reached_from, is_nearer ? Eight{} + from : eight_of(group.reached_from));
    const Eight waiting = is_nearer & ~is_free ? through : eight_of(group.waiting);
    detail::store(&group.waiting, waiting);
    int& place = place_of_group_[number];
    if (place == none) {
      place = static_cast<int>(waiting_groups_.size());
      waiting_groups_.push_back(number);
      reached_.push_back(number);
    }
    least_waiting_[place] = least_of(waiting);
  }
  const int nearest = least_of(to_free);
  if (nearest == far) return;
  Eight ranks = nowhere;
  for (int link = detection.first_link; link < detection.end_link; ++link) {
    const Group& group = groups_[links_[link].group];
    const Eight is_it = (eight_of(group.distance) == nearest) & (eight_of(group.partner) == none);
    ranks = lesser(ranks, is_it ? eight_of(group.rank) : nowhere);
  }
  end = {nearest, true_pixels_[least_of(ranks)].slot, false};
}

inline int Matcher::take_nearest(int limit) {
  Eight distances = Eight{} + far, ranks = distances;
  const auto eight_from = [&](std::size_t at) { return detail::load<Eight>(&least_waiting_[at]); };
  for (std::size_t first = 0; first < waiting_groups_.size(); first += lanes)
    distances = lesser(distances, eight_from(first));
  const int nearest = least_of(distances);
  if (nearest >= limit) return none;
  for (std::size_t first = 0; first < waiting_groups_.size(); first += lanes) {
    if (least_of(eight_from(first)) != nearest) continue;
    for (std::size_t place = first; place < first + lanes; ++place) {
      if (least_waiting_[place] != nearest) continue;
      const Group& group = groups_[waiting_groups_[place]];
      ranks = lesser(ranks, eight_of(group.waiting) == nearest ? eight_of(group.rank) : ranks);
    }
  }
  const int slot = true_pixels_[least_of(ranks)].slot, number = slot / lanes;
  const Eight lane_numbers{0, 1, 2, 3, 4, 5, 6, 7};
  const Eight rest =
      lane_numbers == slot % lanes ? Eight{} + far : eight_of(groups_[number].waiting);
  detail::store(&groups_[number].waiting, rest);
  const int place = place_of_group_[number];
  least_waiting_[place] = least_of(rest);
  if (least_waiting_[place] == far) {
    std::swap(least_waiting_[place], least_waiting_[waiting_groups_.size() - 1]);
    waiting_groups_[place] = waiting_groups_.back();
    place_of_group_[waiting_groups_[place]] = place;
    place_of_group_[number] = none;
    waiting_groups_.pop_back();
  }
  return slot;
}

inline void Matcher::settle_detection(int root) {
  End end;
  for (int from = root, distance = 0;;) {
    scan_detection(from, distance, end);
    const int slot = take_nearest(end.distance);
    if (slot == none) break;
    settled_.push_back(slot);
    from = at(&Group::partner, slot);
    distance = at(&Group::distance, slot);
  }

  detections_[root].price -= end.distance;
  for (const int slot : settled_) {
    const int change = end.distance - at(&Group::distance, slot);
    at(&Group::price, slot) += change;
    detections_[at(&Group::partner, slot)].price -= change;
  }
  int slot = end.yields ? std::exchange(detections_[end.vertex].partner, none) : end.vertex;
  while (slot != none) {
    const int from = at(&Group::partner, slot) = at(&Group::reached_from, slot);
    slot = std::exchange(detections_[from].partner, slot);
  }
  for (const int group : reached_) {
    groups_[group].distance.fill(far);
    groups_[group].waiting.fill(far);
    place_of_group_[group] = none;
  }
  std::fill_n(least_waiting_.begin(), waiting_groups_.size(), far);
  waiting_groups_.clear();
  end_search();
}

void Matcher::end_search() {
  // A search along a few contours settles fewer vertices than one that spreads over an area.
  constexpr Index wide = 4096;
  if (std::ssize(settled_) > wide) settled_in_wide_searches_ += std::ssize(settled_);
  reached_.clear();
  settled_.clear();
}

bool Matcher::replace(std::span<const Index> removed, std::span<const Index> added,
                      Index patience) {
  std::vector<int> widowed;
  for (const Index pixel : removed) {
    if (detection_at_[pixel] == none) continue;
    Detection& detection = detections_[detection_at_[pixel]];
    for (int link = detection.first_link; link < detection.end_link; ++link)
      std::erase(links_of_group_[links_[link].group], link);
    if (detection.partner == none) continue;
    widowed.push_back(std::exchange(detection.partner, none));
    at(&Group::partner, widowed.back()) = none;
  }
  for (const Index pixel : added) {
    add(pixel);
    if (settled_in_wide_searches_ > patience) return false;
  }
  for (const int slot : widowed) {
    if (at(&Group::partner, slot) == none && at(&Group::price, slot) > 0) settle_true_pixel(slot);
    if (settled_in_wide_searches_ > patience) return false;
  }
  return true;
}

void Matcher::scan_true_pixel(int from, int distance, End& end) {
  const int base = distance + at(&Group::price, from);
  if (base < end.distance) end = {base, from, true};
  for (const int link : links_of_group_[from / lanes]) {
    const int vertex = links_[link].detection;
    Detection& to = detections_[vertex];
    const int through = base + to.price - links_[link].weight[from % lanes];
    if (through >= std::min(end.distance, to.distance)) continue;
    if (std::exchange(to.distance, through) == far) reached_.push_back(vertex);
    to.reached_from = from;
    if (to.partner == none) {
      end = {through, vertex, false};
    } else {
      queue_.push_back(static_cast<std::uint64_t>(through) << 32 | static_cast<unsigned>(vertex));
      std::ranges::push_heap(queue_, std::greater());
    }
  }
}

void Matcher::settle_true_pixel(int root) {
  detail::Interruptible::poll();
  End end;
  scan_true_pixel(root, 0, end);
  while (!queue_.empty() && static_cast<int>(queue_.front() >> 32) < end.distance) {
    const auto distance = static_cast<int>(queue_.front() >> 32);
    const auto vertex = static_cast<int>(queue_.front() & 0xffffffffU);
    std::ranges::pop_heap(queue_, std::greater());
    queue_.pop_back();
    if (distance > detections_[vertex].distance) continue;
    settled_.push_back(vertex);
    scan_true_pixel(detections_[vertex].partner, distance, end);
  }

  at(&Group::price, root) -= end.distance;
  for (const int vertex : settled_) {
    const int change = end.distance - detections_[vertex].distance;
    detections_[vertex].price += change;
    at(&Group::price, detections_[vertex].partner) -= change;
  }
  int vertex = end.yields ? std::exchange(at(&Group::partner, end.vertex), none) : end.vertex;
  while (vertex != none) {
    const int from = detections_[vertex].partner = detections_[vertex].reached_from;
    vertex = std::exchange(at(&Group::partner, from), vertex);
  }
  for (const int one : reached_) detections_[one].distance = far;
  queue_.clear();
  end_search();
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
