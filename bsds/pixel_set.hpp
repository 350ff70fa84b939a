// These types find the pixels of a set within a radius, so that a matching need store no edges.
#pragma once
#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <vector>

#include <damascene/view.hpp>

namespace damascene::bsds {

/// A `PixelSet` has one bit for each row-major index.
class PixelSet {
 public:
  /// Eight bytes hold this many bits, wherever in the first byte they begin.
  static constexpr int max_run = 57;

  explicit PixelSet(Index pixels) : words_(pixels / 64 + 2) {}
  /// Takes the non-zero pixels.
  explicit PixelSet(View<const std::uint8_t, 2> map) : PixelSet(map.size()) {
    for (Index y = 0; y < map.shape(0); ++y) {
      for (Index x = 0; x < map.shape(1); ++x) {
        if (map(y, x) != 0) insert(y * map.shape(1) + x);
      }
    }
  }

  bool contains(unsigned pixel) const { return (words_[pixel / 64] & bit_of(pixel)) != 0; }
  void insert(unsigned pixel) { words_[pixel / 64] |= bit_of(pixel); }
  void erase(unsigned pixel) { words_[pixel / 64] &= ~bit_of(pixel); }

  /// Visits the pixels in their order. One that is erased meanwhile may still be visited.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (int word = 0; word < std::ssize(words_); ++word) {
      for (std::uint64_t bits = words_[word]; bits != 0; bits &= bits - 1)
        visit(64 * word + std::countr_zero(bits));
    }
  }

  /// Returns the bits from `first` on, of which at least `max_run` are valid.
  std::uint64_t run_from(unsigned first) const {
    static_assert(std::endian::native == std::endian::little);
    std::uint64_t bits = 0;
    std::memcpy(&bits, reinterpret_cast<const char*>(words_.data()) + first / 8, sizeof(bits));
    return bits >> first % 8;
  }

 private:
  static std::uint64_t bit_of(unsigned pixel) { return std::uint64_t{1} << pixel % 64; }

  std::vector<std::uint64_t> words_;
};

/// A `Disc` holds the offsets within a radius, as runs along the rows of an image.
class Disc {
 public:
  static constexpr int none = -1;

  Disc(const Shape<2>& size, double radius)
      : height_(static_cast<int>(size[0])),
        width_(static_cast<int>(size[1])),
        reach_(static_cast<int>(radius)) {
    const int rows = std::min(reach_, height_ - 1);
    for (int dy = -rows; dy <= rows; ++dy) {
      int half = std::min(reach_, width_ - 1);
      while (dy * dy + half * half > radius * radius) --half;
      for (int dx = -half; dx <= half; dx += PixelSet::max_run) {
        const int length = std::min(half + 1 - dx, PixelSet::max_run);
        runs_.push_back({(std::uint64_t{1} << length) - 1, dy * width_ + dx, dy, dx});
      }
    }
  }

  /// Returns the number of runs, which is the work of one search.
  Index size() const { return std::ssize(runs_); }

  /// Returns the first pixel of `set` around `centre`, in row-major order, for which `accept` is
  /// true, or `none`. `accept` may erase the pixel that it is given.
  template <class Accept>
  int find(const PixelSet& set, int centre, const Accept& accept) const {
    const int y = centre / width_, x = centre % width_;
    const auto find_in = [&](int first, std::uint64_t mask) {
      for (std::uint64_t bits = set.run_from(first) & mask; bits != 0; bits &= bits - 1) {
        if (const int pixel = first + std::countr_zero(bits); accept(pixel)) return pixel;
      }
      return none;
    };
    if (std::min({y, x, height_ - 1 - y, width_ - 1 - x}) >= reach_) {
      for (const Run& run : runs_) {
        if (const int pixel = find_in(centre + run.offset, run.mask); pixel != none) return pixel;
      }
      return none;
    }
    for (const Run& run : runs_) {
      const int cut = std::max(-x - run.dx, 0);
      const int room = std::min(width_ - (x + run.dx + cut), PixelSet::max_run);
      if (y + run.dy < 0 || y + run.dy >= height_ || cut >= PixelSet::max_run || room <= 0)
        continue;
      const int pixel =
          find_in(centre + run.offset + cut, run.mask >> cut & ((std::uint64_t{1} << room) - 1));
      if (pixel != none) return pixel;
    }
    return none;
  }

  int find(const PixelSet& set, int centre) const {
    return find(set, centre, [](int /*pixel*/) { return true; });
  }

  template <class Visit>
  void for_each(const PixelSet& set, int centre, const Visit& visit) const {
    find(set, centre, [&](int pixel) {
      visit(pixel);
      return false;
    });
  }

 private:
  struct Run {
    std::uint64_t mask;
    int offset, dy, dx;
  };

  int height_, width_, reach_;
  std::vector<Run> runs_;
};

}  // namespace damascene::bsds
