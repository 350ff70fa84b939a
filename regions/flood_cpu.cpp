// Flooding in order of height jumps all over the image. But a pixel's fate depends on its lower
// neighbours alone, so nearly all pixels settle in one local sweep, each once those have. The few
// others (ties, and pixels walled in by lines) form small patches, which are flooded with a queue.
#include <queue>

#include "core/for_each.hpp"
#include "core/workspace.hpp"
#include "flood.hpp"
#include "watershed.hpp"

namespace damascene::detail::cpu {
namespace {

/// A pixel's state is a byte that each settled neighbour counts down, so states lie far apart.
/// A state of up to 8 is the number of neighbours that are neither higher nor settled.
namespace flood_state {
constexpr std::uint8_t max_waiting = 8;
constexpr std::uint8_t collected = 16;
constexpr std::uint8_t settled = 32;
constexpr std::uint8_t lowest = 128;  ///< A pixel in this state has no lower neighbour.
}  // namespace flood_state

struct CountLowerNeighbours {
  View<const float, 2> relief;  ///< This view and `states` both exclude their borders.
  View<std::uint8_t, 2> states;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const float* centre = relief.data() + y * relief.stride(0) + x;
    int lower = 0;
    int not_higher = -1;
    DAMASCENE_UNROLL
    for (int i = 0; i < 9; ++i) {
      const float other = centre[(i / 3 - 1) * relief.stride(0) + i % 3 - 1];
      lower += other < *centre ? 1 : 0;
      not_higher += other <= *centre ? 1 : 0;
    }
    states.data()[y * states.stride(0) + x] =
        lower == 0 ? flood_state::lowest : static_cast<std::uint8_t>(not_higher);
  }
};

class Flood {
 public:
  Flood(Context& host, View<const float, 2> relief, View<std::uint8_t, 2> states)
      : basins_(zeros<std::uint32_t, 2>(host, relief.shape())),
        ready_(host, {relief.size()}),
        relief_(relief.data()),
        states_(states.data()),
        pitch_(static_cast<Pixel>(relief.shape(1))) {}

  Array<std::uint32_t, 2> run() && {
    const auto pixels = static_cast<Pixel>(basins_.size());
    for (Pixel pixel = 0; pixel < pixels; ++pixel) {
      if (is_lowest(pixel)) start_basin(pixel);
    }
    for (Pixel pixel = 0; pixel < pixels; ++pixel) {
      if (states_[pixel] <= flood_state::max_waiting) flood_patch(pixel);
    }
    return std::move(basins_);
  }

 private:
  /// A turn has the level in its upper half, and the steps in the lower.
  using Entry = std::pair<std::uint64_t, Pixel>;

  static Verdict judge(const std::uint32_t* basins, Pixel pixel, Pixel pitch) {
    Verdict verdict;
    DAMASCENE_UNROLL
    for (const Pixel other : neighbours_of(pixel, pitch)) verdict.add(basins[other]);
    return verdict;
  }

  bool is_lowest(Pixel pixel) const { return states_[pixel] > flood_state::lowest / 2; }

  /// Starts a basin on the pixel's plateau, unless the plateau has a lower neighbour somewhere.
  void start_basin(Pixel first) {
    patch_.assign(1, first);
    states_[first] = 1;
    bool is_minimum = true;
    for (std::size_t next = 0; next < patch_.size(); ++next) {
      for (const Pixel other : neighbours_of(patch_[next], pitch_)) {
        if (relief_[other] != relief_[first]) continue;
        if (is_lowest(other)) {
          states_[other] = 1;
          patch_.push_back(other);
        } else if (is_minimum) {
          is_minimum = std::ranges::none_of(neighbours_of(other, pitch_), [&](Pixel beyond) {
            return relief_[beyond] < relief_[first];
          });
        }
      }
    }
    if (!is_minimum) return;
    for (const Pixel pixel : patch_) {
      basins_.data()[pixel] = first;
      states_[pixel] = flood_state::settled;
    }
    settle_above(patch_);
  }

  void settle_above(const std::vector<Pixel>& minimum) {
    // The members are copied to locals, because a store to a byte may alias any of them.
    std::uint32_t* basins = basins_.data();
    std::uint8_t* states = states_;
    const Pixel pitch = pitch_;
    Pixel* end = ready_.data();
    const auto tell_neighbours = [&](Pixel pixel) {
      DAMASCENE_UNROLL
      for (const Pixel other : neighbours_of(pixel, pitch)) {
        *end = other;
        end += --states[other] == 0 ? 1 : 0;
      }
    };
    for (const Pixel pixel : minimum) tell_neighbours(pixel);
    for (const Pixel* next = ready_.data(); next != end; ++next) {
      const Pixel pixel = *next;
      const Verdict verdict = judge(basins, pixel, pitch);
      if (!verdict.is_reached()) continue;
      basins[pixel] = verdict.basin();
      states[pixel] = flood_state::settled;
      tell_neighbours(pixel);
    }
  }

  void flood_patch(Pixel first) {
    patch_.assign(1, first);
    states_[first] = flood_state::collected;
    for (std::size_t next = 0; next < patch_.size(); ++next) {
      for (const Pixel other : neighbours_of(patch_[next], pitch_)) {
        if (states_[other] > flood_state::max_waiting) continue;
        states_[other] = flood_state::collected;
        patch_.push_back(other);
      }
    }

    const auto enqueue = [&](Pixel pixel, std::uint64_t earliest) {
      states_[pixel] = flood_state::settled;
      queue_.emplace(max(earliest, std::uint64_t{sort_key(relief_[pixel])} << 32), pixel);
    };
    for (const Pixel pixel : patch_) {
      if (judge(basins_.data(), pixel, pitch_).is_reached()) enqueue(pixel, 0);
    }
    while (!queue_.empty()) {
      const auto [turn, pixel] = queue_.top();
      queue_.pop();
      const std::uint32_t basin = judge(basins_.data(), pixel, pitch_).basin();
      if (basin == 0) continue;
      basins_.data()[pixel] = basin;
      for (const Pixel other : neighbours_of(pixel, pitch_)) {
        if (states_[other] == flood_state::collected) enqueue(other, turn + 1);
      }
    }
  }

  Array<std::uint32_t, 2> basins_;
  Array<Pixel, 1> ready_;
  const float* relief_;
  std::uint8_t* states_;
  Pixel pitch_;
  std::vector<Pixel> patch_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue_;
};

}  // namespace

Array<std::uint32_t, 2> flood(Context& context, View<const float, 2> relief,
                              View<std::int32_t, 1> not_finite) {
  require_finite(not_finite(0));
  const Array<std::uint8_t, 2> states(context, relief.shape());
  fill_bytes(context, states, flood_state::settled);
  cpu::for_each(context, {1, relief.shape(0) - 2, relief.shape(1) - 2},
                CountLowerNeighbours{inside_border(relief), inside_border(states.view())});
  return Flood(context, relief, states).run();
}

Index flood_bytes(const Context& /*context*/, const Shape<2>& with_border) {
  return plane_bytes(with_border, 2) + plane_bytes<std::uint8_t>(with_border);
}

}  // namespace damascene::detail::cpu
