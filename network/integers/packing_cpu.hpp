// This is the order in which the CPU reads a convolution's weights as integers.
#pragma once
#include "../convolution/packing_cpu.hpp"
#include "kernels.hpp"

namespace damascene::detail::cpu {

/// A `Word` is a sum, or a pair of adjacent channels. All arithmetic on words may wrap around, as
/// long as the last result fits.
using Word = std::uint32_t;
inline constexpr int line_words = 16;
/// A block of outputs fills one line of a tensor. Its sums take two: the even outputs' and the odd.
inline constexpr int block_words = 2 * line_words;

/// This one of Winograd's products adds four inputs, and goes into all four outputs. Where the
/// inputs are unsigned, 2^15 is taken from their sum, and the biases make up for that.
inline constexpr int summing_product = 5;

/// Each block of outputs has its biases, and then its weights as [product or tap][pair][output].
struct IntegerPacking {
  explicit IntegerPacking(const ConvolutionProblem& problem)
      : floats(problem),
        is_narrow(problem.output.type == DataType::float32 && problem.residual.data == nullptr),
        pairs(divide_up(floats.filter.inputs, block_words) * line_words),
        blocks(divide_up(floats.filter.outputs, block_words)),
        matrices(floats.uses_winograd ? winograd_products : 1),
        depth(pairs * (floats.uses_winograd ? 1 : floats.tap_count())),
        rounds(problem.output.type == DataType::int16) {}

  Index words_per_block() const { return (1 + Index{matrices} * depth) * block_words; }
  Index bytes() const { return blocks * words_per_block() * Index{sizeof(Word)}; }

  const Word* packed(const Call& call, const IntegerFormat& format) const {
    const auto pack = [&](const Parameters& parameters, void* memory) {
      parallel_for(call.context, Index{2} * blocks, [&](Index half) {
        pack_half(
            parameters, format, static_cast<int>(half),
            static_cast<Word*>(memory) + half / 2 * words_per_block() + half % 2 * line_words);
      });
    };
    // The forms of floats count from 0 upwards.
    return static_cast<const Word*>(call.packed(-1 - static_cast<int>(floats.taps), bytes(), pack));
  }

  Packing floats;  ///< The taps and the use of Winograd's method are the same as in floats.
  bool is_narrow;  ///< The head's few outputs lie in their order, in the first line alone.
  int pairs, blocks, matrices, depth;
  bool rounds;

 private:
  using WordLine = Words<line_words>;

  /// Writes the even or the odd outputs of a block.
  void pack_half(const Parameters& parameters, const IntegerFormat& format, int half,
                 Word* first) const {
    const Filter filter = floats.filter;
    const auto output_of = [&](int lane) {
      return is_narrow ? half * line_words + lane : half / 2 * block_words + 2 * lane + half % 2;
    };
    WordLine biases = from_lanes<WordLine>([&](int lane) {
      const double bias = filter.bias(parameters, output_of(lane)) *
                          IntegerFormat::gain_of(format.gains, output_of(lane)) / format.sum_unit();
      return static_cast<Word>(std::llround(bias) + (rounds ? 1 << (format.shift - 1) : 0));
    });
    const auto factor = static_cast<float>(2 * format.input_step / format.sum_unit());
    for (int input = 0; input < 2 * pairs; ++input) {
      const Line factors =
          factor * from_lanes<Line>([&](int lane) { return format.gain(output_of(lane), input); });
      const auto put = [&](int matrix, const Line& line) {
        const auto weights =
            WordLine(halved(__builtin_convertvector(line * factors, Ints<line_words>)));
        Word* place = first + (1 + Index{matrix} * pairs + input / 2) * block_words;
        store(place, input % 2 == 0 ? weights & 0xffff : load<WordLine>(place) | weights << 16);
        if (floats.uses_winograd && format.reads_unsigned && matrix == summing_product)
          biases += weights << 15;
      };
      Line g[9] = {};
      for (int lane = 0; lane < line_words; ++lane) {
        for (int index = 0; index < floats.tap_count(); ++index)
          g[index][lane] = filter.weight(parameters, output_of(lane), floats.tap(index), input);
      }
      if (floats.uses_winograd) {
        transform_filter(g, put);
      } else {
        for (int index = 0; index < floats.tap_count(); ++index) put(index, g[index]);
      }
    }
    store(first, biases);
  }
};

}  // namespace damascene::detail::cpu
