#include "guo_hall.hpp"

#include <utility>

#include "core/interruption.hpp"

namespace damascene::bsds {
namespace {

using Word = std::uint64_t;

/// A `Count` adds up four flags for each of 64 pixels at once.
struct Count {
  void add(Word flags) {
    four = three & flags;
    three |= two & flags;
    two |= one & flags;
    one |= flags;
  }
  /// A pixel's bit is set if at least that many of its flags were set.
  Word one = 0, two = 0, three = 0, four = 0;
};

/// Marks the pixels that may be deleted. `x` holds their neighbours, counter-clockwise from east.
Word deletable(const Word (&x)[8], bool second) {
  Count crossings;
  Count pairs;
  Count shifted_pairs;
  for (int i = 0; i < 8; i += 2) {
    const Word next = x[i + 1] | x[(i + 2) % 8];
    crossings.add(~x[i] & next);
    pairs.add(x[i] | x[i + 1]);
    shifted_pairs.add(next);
  }
  const Word kept_side = second ? x[4] & (x[5] | x[6] | ~x[3]) : x[0] & (x[1] | x[2] | ~x[7]);
  return crossings.one & ~crossings.two & pairs.two & shifted_pairs.two &
         ~(pairs.four & shifted_pairs.four) & ~kept_side;
}

}  // namespace

std::vector<Index> BitMap::without(const BitMap& other) const {
  std::vector<Index> pixels;
  for (Index index = first_word(); index < std::ssize(words_); ++index) {
    for (Word word = words_[index] & ~other.words_[index]; word != 0; word &= word - 1) {
      const Index place = index - first_word();
      pixels.push_back(place / pitch_ * width_ + place % pitch_ * 64 + std::countr_zero(word));
    }
  }
  return pixels;
}

Word BitMap::deletable_in(Index index, bool second) const {
  const auto east = [](const Word* word) { return word[0] >> 1 | word[1] << 63; };
  const auto west = [](const Word* word) { return word[0] << 1 | word[-1] >> 63; };
  const Word* here = &words_[index];
  const Word* above = here - pitch_;
  const Word* below = here + pitch_;
  return *here & deletable({east(here), east(above), *above, west(above), west(here), west(below),
                            *below, east(below)},
                           second);
}

// A word is done once both passes have seen it since the last deletion next to it. So the few thick
// places of a large map do not cost a pass over all of it.
void BitMap::thin() {
  std::vector<std::uint8_t> passes_due(words_.size());
  std::vector<Index> due;
  const auto wake = [&](Index index) {
    if (words_[index] != 0 && std::exchange(passes_due[index], 2) == 0) due.push_back(index);
  };
  for (Index index = 0; index < std::ssize(words_); ++index) wake(index);
  std::vector<std::pair<Index, Word>> deletions;
  for (bool second = false; !due.empty(); second = !second) {
    detail::Interruptible::poll();
    deletions.clear();
    std::erase_if(due, [&](Index index) {
      if (const Word gone = deletable_in(index, second); gone != 0)
        deletions.emplace_back(index, gone);
      return --passes_due[index] == 0;
    });
    for (const auto& [index, gone] : deletions) {
      words_[index] &= ~gone;
      for (Index word = index - static_cast<Index>(gone & 1);
           word <= index + static_cast<Index>(gone >> 63); ++word) {
        for (const Index row : {-pitch_, Index{0}, pitch_}) wake(word + row);
      }
    }
  }
}

}  // namespace damascene::bsds
