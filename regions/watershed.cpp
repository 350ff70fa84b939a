// Flooding in order of height jumps all over the image. But a pixel's fate depends on its lower
// neighbours alone, so nearly all pixels settle in one local sweep, each once those have. The few
// others (ties, and pixels walled in by lines) form small patches, which are flooded with a queue.
#include "watershed.hpp"

#include <queue>

#include "core/checks.hpp"
#include "core/for_each.hpp"
#include "watershed_ops.hpp"

namespace damascene::detail {
namespace {

using Pixel = std::int32_t;

class Flood {
 public:
  Flood(Context& host, View<const float, 2> relief, View<std::uint8_t, 2> states)
      : basins_(zeros<std::uint32_t, 2>(host, relief.shape())),
        ready_(host, {relief.size() + 1}),
        relief_(relief.data()),
        states_(states.data()),
        pitch_(static_cast<Pixel>(relief.shape(1))) {}

  /// Returns each pixel's basin, numbered from 1, or 0 on a watershed line.
  Array<std::uint32_t, 2> run() && {
    const auto pixels = static_cast<Pixel>(basins_.size());
    for (Pixel pixel = 0; pixel < pixels; ++pixel) {
      if (is_lowest(pixel)) start_basin(pixel);
    }
    for (Pixel pixel = 0; pixel < pixels; ++pixel) {
      if (states_[pixel] <= flood_state::most_waiting) flood_patch(pixel);
    }
    return std::move(basins_);
  }

 private:
  struct Verdict {
    bool is_reached;
    std::uint32_t basin;  ///< The basin is 0 where several basins meet.
  };

  static std::array<Pixel, 8> neighbours(Pixel pixel, Pixel pitch) {
    return {pixel - pitch - 1, pixel - pitch,     pixel - pitch + 1, pixel - 1,
            pixel + 1,         pixel + pitch - 1, pixel + pitch,     pixel + pitch + 1};
  }

  static Verdict judge(const std::uint32_t* basins, Pixel pixel, Pixel pitch) {
    std::uint32_t highest = 0;
    std::uint32_t before_least = ~0U;
    DAMASCENE_UNROLL
    for (const Pixel other : neighbours(pixel, pitch)) {
      highest = larger(highest, basins[other]);
      before_least = smaller(before_least, basins[other] - 1);
    }
    return {highest != 0, highest == before_least + 1 ? highest : 0};
  }

  bool is_lowest(Pixel pixel) const { return states_[pixel] > flood_state::lowest / 2; }

  /// Starts a basin on the pixel's plateau, unless the plateau has a lower neighbour somewhere.
  void start_basin(Pixel first) {
    patch_.assign(1, first);
    states_[first] = 1;
    bool is_minimum = true;
    for (std::size_t next = 0; next < patch_.size(); ++next) {
      for (const Pixel other : neighbours(patch_[next], pitch_)) {
        if (relief_[other] != relief_[first]) continue;
        if (is_lowest(other)) {
          states_[other] = 1;
          patch_.push_back(other);
        } else if (is_minimum) {
          is_minimum = std::ranges::none_of(neighbours(other, pitch_), [&](Pixel beyond) {
            return relief_[beyond] < relief_[first];
          });
        }
      }
    }
    if (!is_minimum) return;
    ++basin_count_;
    for (const Pixel pixel : patch_) {
      basins_.data()[pixel] = basin_count_;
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
      for (const Pixel other : neighbours(pixel, pitch)) {
        *end = other;
        end += --states[other] == 0 ? 1 : 0;
      }
    };
    for (const Pixel pixel : minimum) tell_neighbours(pixel);
    for (const Pixel* next = ready_.data(); next != end; ++next) {
      const Pixel pixel = *next;
      const Verdict verdict = judge(basins, pixel, pitch);
      if (!verdict.is_reached) continue;
      basins[pixel] = verdict.basin;
      states[pixel] = flood_state::settled;
      tell_neighbours(pixel);
    }
  }

  void flood_patch(Pixel first) {
    patch_.assign(1, first);
    states_[first] = flood_state::collected;
    for (std::size_t next = 0; next < patch_.size(); ++next) {
      for (const Pixel other : neighbours(patch_[next], pitch_)) {
        if (states_[other] > flood_state::most_waiting) continue;
        states_[other] = flood_state::collected;
        patch_.push_back(other);
      }
    }

    std::uint32_t arrivals = 0;
    const auto enqueue = [&](Pixel pixel, std::uint64_t least_key) {
      states_[pixel] = flood_state::settled;
      ready_(arrivals) = pixel;
      queue_.push(larger(least_key, sort_key(relief_[pixel])) << 32 | arrivals++);
    };
    for (const Pixel pixel : patch_) {
      if (judge(basins_.data(), pixel, pitch_).is_reached) enqueue(pixel, 0);
    }
    while (!queue_.empty()) {
      const std::uint64_t key = queue_.top() >> 32;
      const Pixel pixel = ready_(static_cast<std::uint32_t>(queue_.top()));
      queue_.pop();
      const std::uint32_t basin = judge(basins_.data(), pixel, pitch_).basin;
      if (basin == 0) continue;
      basins_.data()[pixel] = basin;
      for (const Pixel other : neighbours(pixel, pitch_)) {
        if (states_[other] == flood_state::collected) enqueue(other, key);
      }
    }
  }

  Array<std::uint32_t, 2> basins_;
  Array<Pixel, 1> ready_;
  const float* relief_;
  std::uint8_t* states_;
  Pixel pitch_;
  std::uint32_t basin_count_ = 0;
  std::vector<Pixel> patch_;
  /// A key has the height in its upper half, and the order of arrival in the lower.
  std::priority_queue<std::uint64_t, std::vector<std::uint64_t>, std::greater<>> queue_;
};

}  // namespace

Array<std::uint8_t, 2> watershed_lines(Context& context, View<const float, 3> oriented) {
  const Shape<2> size{oriented.shape(1), oriented.shape(2)};
  const Shape<2> with_rim{size[0] + 2, size[1] + 2};
  Array<float, 2> relief(context, with_rim);
  Array<std::uint8_t, 2> states(context, with_rim);
  const auto not_finite = zeros<std::int32_t, 1>(context, {1});
  fill_bytes(context, relief, 0xff);
  fill_bytes(context, states, flood_state::settled);
  for_each_pixel(context, size, FindRelief{oriented, inside_rim(relief), not_finite.data()});
  for_each_pixel(context, size, CountLowerNeighbours{inside_rim(relief), inside_rim(states)});
  require(download_vector(context, not_finite)[0] == 0, "regions",
          "the boundary strengths must be finite");

  Array<std::uint8_t, 2> lines = move_to_host(context, std::move(states));
  const Array<std::uint32_t, 2> basins =
      Flood(host_context(context), move_to_host(context, std::move(relief)), lines).run();
  std::fill_n(lines.data(), lines.size(), 0);
  for (Index y = 1; y <= size[0]; ++y) {
    std::transform(&basins(y, 1), &basins(y, size[1] + 1), &lines(y, 1),
                   [](std::uint32_t basin) { return basin == 0; });
  }
  return lines;
}

Array<float, 2> oriented_watershed(Context& context, View<const float, 3> oriented) {
  const auto arcs = upload(context, orient_arcs(context, watershed_lines(context, oriented)));
  Array<float, 2> strengths(context, {oriented.shape(1), oriented.shape(2)});
  for_each_pixel(context, strengths.shape(), WeighLines{oriented, inside_rim(arcs), strengths});
  return move_to_host(context, std::move(strengths));
}

}  // namespace damascene::detail
