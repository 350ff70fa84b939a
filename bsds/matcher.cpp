#include "matcher.hpp"

#include <algorithm>
#include <cmath>

#include <damascene/bsds.hpp>

#include "eight_lanes.hpp"

namespace damascene::bsds {
namespace {

/// This cost of a missing edge is beyond any price, and a sum of it and three prices still fits.
constexpr int out_of_reach = 4 * Matcher::prohibitive_cost;

/// Returns the distance in hundredths, which it rounds more quickly than `std::lround`.
int cost_of(double square) {
  return (static_cast<int>(200 * std::sqrt(square)) + 1) / 2;
}

EightFloats squares_to(const PixelGroup& group, int y, int x) {
  const auto dy = cast_lanes<EightFloats>(eight_of(group.y) - y);
  const auto dx = cast_lanes<EightFloats>(eight_of(group.x) - x);
  return dy * dy + dx * dx;
}

Eight costs_of(EightFloats squares, int max_square) {
  constexpr int first_square_that_floats_round_wrongly = 5073;
  const Eight is_edge = squares <= static_cast<float>(max_square);
  EightFloats costs = where(is_edge, squares, EightFloats{});
  if (max_square < first_square_that_floats_round_wrongly) {
    change_lanes(costs, [](float square) { return 100 * std::sqrt(square) + 0.5F; });
  } else {
    change_lanes(costs, [](float square) { return static_cast<float>(cost_of(square)); });
  }
  return where(is_edge, cast_lanes<Eight>(costs), Eight{} + out_of_reach);
}

}  // namespace

Matcher::Matcher(View<const std::uint8_t, 2> lines, double radius, int outlier_cost)
    : radius_(checked_radius(radius, lines.size())),
      size_(lines.shape()),
      width_(static_cast<int>(size_[1])),
      max_square_(static_cast<int>(radius * radius)),
      outlier_cost_(outlier_cost),
      disc_(size_, radius),
      unmatched_(lines.size()) {
  const std::vector<PixelGroup> places = groups_along_contours(lines, radius);
  indices_[truth].emplace(places, size_, radius);
  Group group{};
  group.distance.fill(out_of_reach);
  groups_.reserve(places.size());
  for (const PixelGroup& place : places) {
    group.places[truth] = place;
    groups_.push_back(group);
  }
  queue_.resize(lanes * groups_.size());
  open_.resize(groups_.size());
  new_links_.resize(groups_.size());
  is_open_.resize(groups_.size());
}

// `replace` compiles its steps for AVX2, which a shared library allows only for inline functions.
inline Matcher::Vertex Matcher::exchange(unsigned slot, const Vertex& detection) {
  const Vertex old = vertex(detections, slot);
  Group& group = groups_[slot / lanes];
  const unsigned lane = slot % lanes;
  group.places[detections].y[lane] = detection.y;
  group.places[detections].x[lane] = detection.x;
  group.prices[detections][lane] = detection.price;
  group.first_link[lane] = detection.first_link;
  group.links[lane] = detection.links;
  return old;
}

inline void Matcher::enqueue(Side side, int number, int lane, Search& search) {
  const Group& group = groups_[number];
  const int slot = queue_[search.queued++] = lanes * number + lane;
  if (side == detections) {
    const void* links = links_.data() + group.first_link[lane];
    detail::prefetch<4 * detail::floats_per_line>(static_cast<const float*>(links));
  }
  // An unmatched true pixel ends the search at once, since its missing partner has the price 0.
  const int yield = search.level + group.prices[side][lane];
  if (yield >= search.limit) return;
  search.limit = yield;
  search.end = slot;
  search.free_pixel = none;
}

inline void Matcher::relax(Side side, std::span<const Link> links, int price, int from,
                           Search& search) {
  poller_.count(std::ssize(links) + 1);
  const int base = search.level + price - outlier_cost_;
  Group* const groups = groups_.data();
  int* const is_open = is_open_.data();
  const auto relax_link = [&](const Link& link) {
    const int number = link.group;
    Group& group = groups[number];
    const Eight through = base + eight_of(group.prices[1 - side]) + eight_of(link.costs);
    const Eight known = eight_of(group.distance), is_nearer = through < known;
    detail::store(&group.distance, lane_min(through, known));
    detail::store(&group.reached_from,
                  where(is_nearer, Eight{} + from, eight_of(group.reached_from)));
    if (is_open[number] == 0) {
      is_open[number] = 1;
      open_[search.open++] = number;
    }
    return is_nearer & (through == search.level);
  };
  // Most slots are reached by an edge without slack, and so they can be queued at once.
  for_each_lane(links, relax_link,
                [&](const Link& link, int lane) { enqueue(side, link.group, lane, search); });
}

inline void Matcher::scan_true_pixel(const Vertex& from, int slot, Search& search) {
  const int base = search.level + from.price - outlier_cost_;
  const std::span<const int> near = indices_[detections]->near(from.y, from.x);
  poller_.count(std::ssize(near));
  // Few of these groups come nearer, and squares tell which without their roots.
  const auto may_come_nearer = [&](int number) {
    const Group& group = groups_[number];
    const Eight gap = lane_min(eight_of(group.distance), Eight{} + search.limit) - base -
                      eight_of(group.prices[detections]);
    const auto room = cast_lanes<EightFloats>(gap);
    const EightFloats squares = squares_to(group.places[detections], from.y, from.x);
    return (gap > 0) & (squares <= static_cast<float>(max_square_)) &
           (10000 * squares < room * room);
  };
  std::size_t count = 0;
  for_each_group(near, may_come_nearer, [&](int number) {
    const EightFloats squares = squares_to(groups_[number].places[detections], from.y, from.x);
    detail::store(&new_links_[count].costs, costs_of(squares, max_square_));
    new_links_[count++].group = number;
  });
  relax(truth, {new_links_.data(), count}, from.price, slot, search);
  scan_unmatched(from, slot, search);
}

inline void Matcher::scan_unmatched(const Vertex& from, int slot, Search& search) {
  // The prices prove that any unmatched detection lies at least this far away.
  const int min_cost = outlier_cost_ - from.price;
  if (min_cost > 100 * radius_ + 1) return;
  poller_.count(disc_.size());
  disc_.for_each(unmatched_, pixel_of(from), [&](int pixel) {
    const int dy = pixel / width_ - from.y, dx = pixel % width_ - from.x;
    const int through = search.level + cost_of(dy * dy + dx * dx) - min_cost;
    if (through >= search.limit) return;
    search.limit = through;
    search.end = slot;
    search.free_pixel = pixel;
  });
}

inline void Matcher::close_spent_groups(Search& search) {
  int kept = 0;
  for (const int number : std::span(open_.data(), search.open)) {
    const Eight distance = eight_of(groups_[number].distance);
    if (min_of((distance > search.level) & (distance < search.limit)) != 0) {
      open_[kept++] = number;
    } else {
      is_open_[number] = 0;
      closed_.push_back(number);
    }
  }
  search.open = kept;
}

inline bool Matcher::next_level(Side side, Search& search) {
  // Closing groups pays only in a wide search, and there once in a while.
  if (search.open > 32 && ++search.wide_levels % 16 == 0) close_spent_groups(search);
  const std::span open(open_.data(), search.open);
  poller_.count(search.open);
  // Without a sign, the steps back to the slots that were queued are the longest.
  Unsigned steps = Unsigned{} + out_of_reach;
  for (const int number : open)
    steps = lane_min(steps, detail::load<Unsigned>(&groups_[number].distance) - (search.level + 1));
  search.level += 1 + min_of(cast_lanes<Eight>(steps));
  if (search.level >= search.limit) return false;
  const auto is_next = [&](int number) {
    return eight_of(groups_[number].distance) == search.level;
  };
  for_each_lane(open, is_next, [&](int number, int lane) { enqueue(side, number, lane, search); });
  return true;
}

template <Matcher::Side From>
inline Matcher::Search Matcher::search_from(const Vertex& root, int root_slot) {
  Search search{.limit = root.price};
  Vertex from = root;
  for (int slot = root_slot, taken = 0; search.level < search.limit;) {
    if constexpr (From == truth) {
      scan_true_pixel(from, slot, search);
    } else {
      const std::span links(links_.data() + from.first_link, from.links);
      relax(detections, links, from.price, slot, search);
    }
    if (taken == search.queued && !next_level(From, search)) break;
    slot = queue_[taken++];
    from = vertex(From, slot);
  }

  // A group may be listed twice, but its second change is 0.
  for (const std::span<int> numbers : {std::span(closed_), std::span(open_.data(), search.open)}) {
    for (const int number : numbers) {
      Group& group = groups_[number];
      const Eight change =
          search.limit - lane_min(eight_of(group.distance), Eight{} + search.limit);
      detail::store(&group.prices[From], eight_of(group.prices[From]) - change);
      detail::store(&group.prices[1 - From], eight_of(group.prices[1 - From]) + change);
      group.distance.fill(out_of_reach);
      is_open_[number] = 0;
    }
  }
  closed_.clear();
  return search;
}

inline Matcher::Vertex Matcher::priced(int pixel) {
  Vertex detection{pixel / width_, pixel % width_};
  const std::span<const int> near = indices_[truth]->near(detection.y, detection.x);
  poller_.count(std::ssize(near) + 1);
  const auto squares = [&](int number) {
    return squares_to(groups_[number].places[truth], detection.y, detection.x);
  };
  Eight offers = Eight{} + outlier_cost_;
  for_each_group(
      near, [&](int number) { return squares(number) <= static_cast<float>(max_square_); },
      [&](int number) {
        const Eight costs = costs_of(squares(number), max_square_);
        offers = lane_min(offers, eight_of(groups_[number].prices[truth]) + costs);
        detail::store(&new_links_[detection.links].costs, costs);
        new_links_[detection.links++].group = number;
      });
  detection.price = outlier_cost_ - min_of(offers);
  return detection;
}

inline void Matcher::keep_links(Vertex& detection) {
  if (detection.links >= std::ssize(spare_links_)) spare_links_.resize(detection.links + 1);
  if (std::vector<int>& spare = spare_links_[detection.links]; spare.empty()) {
    detection.first_link = static_cast<int>(links_.size());
    links_.resize(links_.size() + detection.links);
  } else {
    detection.first_link = spare.back();
    spare.pop_back();
  }
  std::copy_n(new_links_.begin(), detection.links, links_.begin() + detection.first_link);
}

inline void Matcher::drop_links(const Vertex& detection) {
  spare_links_[detection.links].push_back(detection.first_link);
}

inline void Matcher::add(int pixel, Change& change) {
  Vertex root = priced(pixel);
  if (root.price == 0) return unmatched_.insert(pixel);
  keep_links(root);
  const Search search = search_from<detections>(root, none);
  root.price -= search.limit;
  change.paired.push_back(pixel);
  const Vertex last = search.end == none ? root : vertex(detections, search.end);
  if (last.y != absent) {
    drop_links(last);
    unmatched_.insert(pixel_of(last));
    change.unpaired.push_back(pixel_of(last));
  }
  for (int slot = search.end; slot != none; slot = reached_from(slot)) {
    const int before = reached_from(slot);
    exchange(slot, before == none ? root : vertex(detections, before));
  }
}

inline int Matcher::vacate(int pixel) {
  const int y = pixel / width_, x = pixel % width_;
  const std::span<const int> near = indices_[truth]->near(y, x);
  poller_.count(std::ssize(near));
  const auto is_it = [&](int number) {
    const PixelGroup& places = groups_[number].places[detections];
    return (eight_of(places.y) == y) & (eight_of(places.x) == x);
  };
  int slot = none;
  for_each_lane(near, is_it, [&](int number, int lane) { slot = lanes * number + lane; });
  drop_links(exchange(slot, {}));
  return slot;
}

inline void Matcher::rematch(int slot, Change& change) {
  const Vertex root = vertex(truth, slot);
  // To keep its price is to lower this pixel's outlier cost by as much. While that cost stays
  // prohibitive, a search could only choose other true pixels for the same detections.
  if (root.price <= std::max(outlier_cost_ - prohibitive_cost / 2, 0)) return;
  if (!indices_[detections]) {
    std::vector<PixelGroup> places(groups_.size());
    std::ranges::transform(groups_, places.begin(), [](auto& one) { return one.places[truth]; });
    indices_[detections].emplace(places, size_, 2 * radius_ + 0.01);  // The rest is for rounding.
  }
  const Search search = search_from<truth>(root, slot);
  groups_[slot / lanes].prices[truth][slot % lanes] -= search.limit;
  if (search.end == none) return;

  Vertex moving;
  if (search.free_pixel != none) {
    moving = priced(search.free_pixel);
    keep_links(moving);
    unmatched_.erase(search.free_pixel);
    change.paired.push_back(search.free_pixel);
  }
  for (int at = search.end; at != slot; at = reached_from(at)) moving = exchange(at, moving);
  exchange(slot, moving);
}

Matcher::Change Matcher::replace(std::span<const Index> removed, std::span<const Index> added) {
  Change change;
  detail::vectorised<detail::InstructionSet::avx2>([&](auto /*unit*/) {
    std::vector<int> vacated;
    for (const Index pixel : removed) {
      if (unmatched_.contains(pixel)) {
        unmatched_.erase(pixel);
      } else {
        vacated.push_back(vacate(static_cast<int>(pixel)));
        change.unpaired.push_back(static_cast<int>(pixel));
      }
    }
    for (const Index pixel : added) add(static_cast<int>(pixel), change);
    for (const int slot : vacated) {
      if (vertex(detections, slot).y == absent) rematch(slot, change);
    }
  });
  return change;
}

std::vector<PixelPair> match_boundaries(View<const std::uint8_t, 2> detected,
                                        View<const std::uint8_t, 2> truth, double radius) {
  detail::require_shape(matcher_stage, "detected", detected.shape(), truth.shape());
  detail::require(detected.memory() == Memory::host && truth.memory() == Memory::host,
                  matcher_stage, "the maps must lie in host memory");
  // The cost is at least 1, so that coinciding pixels still match when the radius is 0.
  const double outlier_cost =
      std::max(std::ceil(100 * 100 * checked_radius(radius, truth.size())), 1.0);
  Matcher matcher(truth, radius, static_cast<int>(outlier_cost));
  std::vector<Index> pixels;
  PixelSet(detected).for_each([&](int pixel) { pixels.push_back(pixel); });
  matcher.replace({}, pixels);
  std::vector<PixelPair> pairs;
  matcher.for_each_pair([&](Index found, Index real) { pairs.push_back({found, real}); });
  std::ranges::sort(pairs, {}, &PixelPair::truth);
  return pairs;
}

}  // namespace damascene::bsds
