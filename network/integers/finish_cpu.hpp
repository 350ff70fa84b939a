// A convolution in integers ends by making a tensor's values of its products.
#pragma once
#include "panels_cpu.hpp"

namespace damascene::detail::cpu {

/// Each kind of `Ending` has a loop of its own, which is then free of tests.
enum class Ending { plain, residual, upsampled_residual, narrow };

/// A `Finish` writes one vector of pairs for each pixel of a stretch.
template <int Lanes, bool Vnni, Ending Kind>
class Finish {
 public:
  /// `pair` counts the tensor's pairs before those to write.
  Finish(const ConvolutionProblem& problem, const IntegerFormat& format, const Word* biases,
         int pair)
      : biases_{load<Vector>(biases), load<Vector>(biases + line_words)},
        early_shift_(splat<Signed>(format.shift - format.fine_shift)),
        shift_(splat<Signed>(adds ? format.fine_shift : format.shift)),
        lowest_(splat<Signed>(format.lowest)),
        highest_(splat<Signed>(format.highest)),
        output_(problem.output),
        residual_(problem.residual),
        pair_(pair),
        factor_(format.residual_factor),
        unit_(static_cast<float>(format.step / (1 << (adds ? format.fine_shift : format.shift)))),
        relu_(problem.relu) {}

  void pixels(const Stretch at, const Word* products) const {
    const Row row = row_of(at.image, at.y);
    for (int x = at.x; x < at.x + at.count; ++x, products += block_words) {
      put(row, x, load<Vector>(products) + biases_[0],
          load<Vector>(products + line_words) + biases_[1]);
    }
  }

  /// Computes A^T m A for the 4x4 products m of each block, which lie `step` apart.
  void blocks(const Stretch at, const Word* products, Index step) const {
    const bool has_lower = 2 * at.y + 1 < output_.height;
    const Row upper = row_of(at.image, 2 * at.y);
    const Row lower = row_of(at.image, 2 * at.y + (has_lower ? 1 : 0));
    for (int x = 2 * at.x; x < 2 * (at.x + at.count); x += 2, products += block_words) {
      Vector sums[2][2][2] = {};  // These are [line][dy][dx].
      DAMASCENE_UNROLL
      for (int line = 0; line < (Kind == Ending::narrow ? 1 : 2); ++line) {
        const Word* place = products + line * line_words;
        DAMASCENE_UNROLL
        for (int r = 0; r < 4; ++r, place += 4 * step) {
          Vector m1 = in_register(load<Vector>(place + step));
          const Vector m2 = in_register(load<Vector>(place + 2 * step));
          if (4 * r + 1 == summing_product) m1 += biases_[line];
          const Vector sides[] = {load<Vector>(place) + m1 + m2,
                                  m1 - m2 - load<Vector>(place + 3 * step)};
          DAMASCENE_UNROLL
          for (int dx = 0; dx < 2; ++dx) {
            if (r < 3) sums[line][0][dx] += sides[dx];
            if (r > 0) sums[line][1][dx] += r == 1 ? sides[dx] : -sides[dx];
          }
        }
      }
      put(upper, x, sums[0][0][0], sums[1][0][0]);
      if (has_lower) put(lower, x, sums[0][1][0], sums[1][1][0]);
      if (x + 1 == output_.width) break;
      put(upper, x + 1, sums[0][0][1], sums[1][0][1]);
      if (has_lower) put(lower, x + 1, sums[0][1][1], sums[1][1][1]);
    }
  }

 private:
  using Vector = Words<Lanes>;
  using Signed = Ints<Lanes>;
  static constexpr bool adds = Kind == Ending::residual || Kind == Ending::upsampled_residual;

  struct Row {
    Word* values;
    const Word *residual, *nearer;
  };

  bool writes_floats() const {
    return Kind == Ending::narrow || (adds && output_.type == DataType::float32);
  }

  Row row_of(int image, int y) const {
    Row row{writes_floats() ? reinterpret_cast<Word*>(output_.floats(image, y, 0))
                            : words_at(output_, image, y) + pair_};
    if constexpr (Kind == Ending::residual) row.residual = words_at(residual_, image, y) + pair_;
    if constexpr (Kind == Ending::upsampled_residual) {
      row.residual = words_at(residual_, image, y / 2) + pair_;
      row.nearer = words_at(residual_, image, ops::nearer_cell(y, residual_.height)) + pair_;
    }
    return row;
  }

  void add_residual(const Row& row, int x, Vector& even, Vector& odd) const {
    even = Vector(Signed(even) >> early_shift_);
    odd = Vector(Signed(odd) >> early_shift_);
    const auto add = [&](const Word* pixels, int column, Word factor) {
      const auto pairs = load<Vector>(pixels + Index{column} * (residual_.channels >> 1));
      add_pair_products<Vnni>(even, pairs, splat<Vector>(factor));
      add_pair_products<Vnni>(odd, pairs, splat<Vector>(factor << 16));
    };
    if constexpr (Kind == Ending::residual) return add(row.residual, x, factor_);
    const int nearer = ops::nearer_cell(x, residual_.width);
    const Word corner = (factor_ + 8) / 16, side = (3 * factor_ + 8) / 16;
    add(row.residual, x >> 1, factor_ - 2 * side - corner);
    add(row.residual, nearer, side);
    add(row.nearer, x >> 1, side);
    add(row.nearer, nearer, corner);
  }

  void put(const Row& row, int x, Vector even, Vector odd) const {
    if constexpr (adds) add_residual(row, x, even, odd);
    if (writes_floats()) {
      return put_floats(row, x,
                        adds ? Words<4>{even[0], odd[0], even[1], odd[1]}
                             : Words<4>{even[0], even[1], even[2], even[3]});
    }
    const auto clamped = [&](const Vector& sums) {
      Signed counts = Signed(sums) >> shift_;
      counts = counts > lowest_ ? counts : lowest_;
      return Vector(counts < highest_ ? counts : highest_);
    };
    store(row.values + Index{x} * (output_.channels >> 1), (clamped(even) & 0xffff) | clamped(odd)
                                                                                          << 16);
  }

  /// A head has one output, or four.
  void put_floats(const Row& row, int x, Words<4> sums) const {
    Floats<4> values = __builtin_convertvector(Ints<4>(sums), Floats<4>) * unit_;
    if (relu_) values = values > 0 ? values : Floats<4>{};
    if (output_.channels == 4) return store(row.values + Index{x} * 4, values);
    store<float>(row.values + x, values[0]);
  }

  // These are copies, which the compiler knows that no store can change.
  Vector biases_[2];
  Signed early_shift_, shift_, lowest_, highest_;
  Tensor output_, residual_;
  int pair_;
  Word factor_;
  float unit_;
  bool relu_;
};

}  // namespace damascene::detail::cpu
