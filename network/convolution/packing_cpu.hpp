// This is the order in which the CPU reads a convolution's weights.
#pragma once
#include "core/parallel.hpp"
#include "core/simd.hpp"
#include "network/ops/convolution.hpp"

namespace damascene::detail::cpu {

/// Winograd's F(2x2, 3x3) makes 2x2 outputs from 4x4 inputs, with 16 products in place of 36.
inline constexpr int winograd_products = 16;

/// A `Line` holds one weight for each output of a group.
using Line = Floats<channel_group>;

/// Calls `put(product, line)` with each entry of G g G^T, where G is the matrix of F(2, 3).
template <class Put>
void transform_filter(const Line (&g)[9], const Put& put) {
  const auto times_g = [](const Line& first, const Line& middle, const Line& last, int row) {
    return row == 0   ? first
           : row == 3 ? last
                      : (row == 1 ? first + middle + last : first - middle + last) / 2;
  };
  for (int column = 0; column < 4; ++column) {
    const Line top = times_g(g[0], g[1], g[2], column), middle = times_g(g[3], g[4], g[5], column);
    const Line bottom = times_g(g[6], g[7], g[8], column);
    for (int row = 0; row < 4; ++row) put(4 * row + column, times_g(top, middle, bottom, row));
  }
}

/// A tensor of one row or column meets only padding with all but three taps. A strip has such
/// tensors at every level, which would otherwise take most of its time.
enum class Taps { all, middle_row, middle_column };

/// The biases come first. Winograd's weights follow as [product][output / 16][input][output % 16],
/// and any others as [output / 16][tap][input][output % 16].
struct Packing {
  explicit Packing(const ConvolutionProblem& problem)
      : filter(problem.filter),
        inputs(filter.input_groups() * channel_group),
        outputs(filter.output_groups() * channel_group) {
    if (filter.kernel == 3 && problem.input.width == 1) taps = Taps::middle_column;
    if (filter.kernel == 3 && problem.input.height == 1) taps = Taps::middle_row;
    uses_winograd = tap_count() == 9 && problem.stride == 1;
  }

  int tap_count() const { return taps == Taps::all ? filter.taps() : filter.kernel; }
  /// Returns the number, in row order, of the `index`th tap that matters.
  int tap(int index) const {
    return taps == Taps::all ? index : taps == Taps::middle_row ? 3 + index : 3 * index + 1;
  }

  const float* packed(const Call& call) const {
    const Index floats =
        outputs + Index{uses_winograd ? winograd_products : tap_count()} * outputs * inputs;
    const auto pack = [&](const Parameters& parameters, void* memory) {
      auto* biases = static_cast<float*>(memory);
      for (int output = 0; output < outputs; ++output)
        biases[output] = filter.bias(parameters, output);
      parallel_for(
          call.context, Index{filter.output_groups()} * filter.input_groups(), [&](Index block) {
            for (int input = 0; input < channel_group; ++input) {
              pack_line(parameters, static_cast<int>(block / filter.input_groups()),
                        static_cast<int>(block % filter.input_groups()) * channel_group + input,
                        biases + outputs);
            }
          });
    };
    return static_cast<const float*>(
        call.packed(static_cast<int>(taps), floats * Index{sizeof(float)}, pack));
  }

  Filter filter;
  int inputs, outputs;  ///< The padding counts too.
  Taps taps = Taps::all;
  bool uses_winograd = false;

 private:
  /// Writes the weights between one input and the 16 outputs of a group.
  void pack_line(const Parameters& parameters, int group, int input, float* weights) const {
    Line g[9] = {};
    for (int lane = 0; lane < channel_group; ++lane) {
      for (int index = 0; index < tap_count(); ++index)
        g[index][lane] = filter.weight(parameters, group * channel_group + lane, tap(index), input);
    }
    if (!uses_winograd) {
      for (int index = 0; index < tap_count(); ++index)
        store(weights + ((Index{group} * tap_count() + index) * inputs + input) * channel_group,
              g[index]);
      return;
    }
    float* first = weights + (Index{group} * inputs + input) * channel_group;
    transform_filter(g, [&](int product, const Line& line) {
      store(first + Index{product} * outputs * inputs, line);
    });
  }
};

}  // namespace damascene::detail::cpu
