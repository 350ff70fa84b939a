#include "texton_samples.hpp"

#include <algorithm>
#include <array>
#include <random>

#include "core/portable.hpp"

namespace damascene::detail {
namespace {

constexpr Index max_reference_pixels = 500000;
constexpr Index large_image_samples = 60000;

Index bordered_pixels(Index height, Index width) {
  return (height + 2 * texton_border) * (width + 2 * texton_border);
}

/// A large image gets a fixed number of samples. So does a strip, which is nearly all border.
bool has_fixed_samples(Index height, Index width) {
  return height * width > max_reference_pixels ||
         bordered_pixels(height, width) > 2 * max_reference_pixels;
}

/// `ArraySeeding` seeds MT19937-64 as its authors' `init_by_array64` does, with the key
/// of Berkeley's reference.
struct ArraySeeding {
  using result_type = std::uint32_t;

  template <class Iterator>
  void generate(Iterator words, Iterator /*end*/) const {
    constexpr std::size_t size = std::mt19937_64::state_size;
    constexpr std::array<std::uint64_t, 4> key{0x12345, 0x23456, 0x34567, 0x45678};
    std::array<std::uint64_t, size> state{19650218};
    const auto spread = [&](std::size_t index) {
      return state[index - 1] ^ (state[index - 1] >> 62);
    };
    for (std::size_t i = 1; i < size; ++i) state[i] = 6364136223846793005ULL * spread(i) + i;

    std::size_t at = 1;
    for (std::size_t step = 0; step < 2 * size - 1; ++step) {
      const std::size_t part = step % key.size();
      state[at] = step < size ? (state[at] ^ spread(at) * 3935559000370003845ULL) + key[part] + part
                              : (state[at] ^ spread(at) * 2862933555777941757ULL) - at;
      if (++at == size) {
        state[0] = state[size - 1];
        at = 1;
      }
    }
    state[0] = 1ULL << 63;
    for (const std::uint64_t word : state) {
      *words++ = static_cast<result_type>(word);
      *words++ = static_cast<result_type>(word >> 32);
    }
  }
};

/// Returns the positions of the `kept` smallest of the generator's first `count` outputs, in
/// ascending order of output.
std::vector<Index> reference_permutation(Index count, Index kept) {
  ArraySeeding seeding;
  std::mt19937_64 generator(seeding);
  std::vector<std::pair<std::uint64_t, Index>> draws(count);
  for (Index i = 0; i < count; ++i) draws[i] = {generator(), i};
  std::nth_element(draws.begin(), draws.begin() + kept - 1, draws.end());
  std::sort(draws.begin(), draws.begin() + kept);
  std::vector<Index> positions(kept);
  for (Index i = 0; i < kept; ++i) positions[i] = draws[i].second;
  return positions;
}

}  // namespace

Index texton_sample_count(Index height, Index width) {
  if (has_fixed_samples(height, width)) return large_image_samples;
  // The product is formed in floating point, because the reference rounds it so.
  return static_cast<Index>(std::ceil(0.1 * static_cast<double>(bordered_pixels(height, width))));
}

std::vector<Index> texton_samples(Index height, Index width) {
  const Index padded_pixels = bordered_pixels(height, width);
  if (has_fixed_samples(height, width)) {
    // Sampling is stratified, so that no pixel comes twice, and the strata come in a random order.
    std::vector<Index> samples = reference_permutation(large_image_samples, large_image_samples);
    for (Index& sample : samples) {
      const Index first = sample * padded_pixels / large_image_samples;
      const Index end = (sample + 1) * padded_pixels / large_image_samples;
      sample = first + static_cast<Index>(splitmix64(sample) % (end - first));
    }
    return samples;
  }
  const Index count = texton_sample_count(height, width);
  const std::vector<Index> chosen = reference_permutation(padded_pixels, count);
  std::vector<Index> samples = reference_permutation(count, count);
  for (Index& sample : samples) sample = chosen[sample];
  return samples;
}

}  // namespace damascene::detail
