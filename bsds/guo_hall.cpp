#include "guo_hall.hpp"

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

bool BitMap::thinning_pass(bool second, std::vector<Word>& spare) {
  const auto east = [](const Word* word) { return word[0] >> 1 | word[1] << 63; };
  const auto west = [](const Word* word) { return word[0] << 1 | word[-1] >> 63; };
  Word deleted = 0;
  for (Index index = first_word(), end = std::ssize(words_) - first_word(); index < end; ++index) {
    const Word* here = &words_[index];
    const Word* above = here - pitch_;
    const Word* below = here + pitch_;
    const Word gone = *here & deletable({east(here), east(above), *above, west(above), west(here),
                                         west(below), *below, east(below)},
                                        second);
    spare[index] = *here & ~gone;
    deleted |= gone;
  }
  words_.swap(spare);
  return deleted != 0;
}

void BitMap::thin() {
  std::vector<Word> spare(words_.size());
  for (bool changed = true; changed;) {
    changed = thinning_pass(false, spare);
    changed |= thinning_pass(true, spare);
  }
}

}  // namespace damascene::bsds
