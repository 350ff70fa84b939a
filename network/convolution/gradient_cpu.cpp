// The gradient of a filter's tap is the product of a row of inputs with a row of the output's
// gradient. A task sums it for 16 inputs and 16 outputs, over a run of rows.
#include "core/parallel.hpp"
#include "core/simd.hpp"
#include "network/ops/convolution.hpp"

namespace damascene::detail::cpu {
namespace {

using GroupSums = float[channel_group][channel_group];

/// Adds the products of `count` pixels to `sums` [input][output].
template <class Unit>
void add_products(const float* inputs, Index input_step, const float* slopes, Index slope_step,
                  int count, GroupSums& sums) {
  using Vector = Floats<Unit::lanes>;
  constexpr int vectors = channel_group / Unit::lanes, lines = Unit::registers / 2 / vectors;
  for (int first = 0; first < channel_group; first += lines) {
    Vector block[lines * vectors];
    DAMASCENE_UNROLL
    for (int i = 0; i < lines * vectors; ++i)
      block[i] = load<Vector>(&sums[first + i / vectors][i % vectors * Unit::lanes]);
    for (int pixel = 0; pixel < count; ++pixel) {
      DAMASCENE_UNROLL
      for (int v = 0; v < vectors; ++v) {
        const auto slope = in_register(load<Vector>(slopes + pixel * slope_step + v * Unit::lanes));
        DAMASCENE_UNROLL
        for (int line = 0; line < lines; ++line)
          block[line * vectors + v] += inputs[pixel * input_step + first + line] * slope;
      }
    }
    DAMASCENE_UNROLL
    for (int i = 0; i < lines * vectors; ++i)
      store(&sums[first + i / vectors][i % vectors * Unit::lanes], block[i]);
  }
}

template <class Unit>
void add_rows(const FilterGradient& problem, Index first_row, Index end_row, int first_input,
              int first_output) {
  const auto& [filter, input, slopes, stride, sums] = problem;
  alignas(64) GroupSums own[9] = {};
  Floats<channel_group> biases = {};
  for (Index row = first_row; row < end_row; ++row) {
    const auto image = static_cast<int>(row / slopes.height),
               y = static_cast<int>(row % slopes.height);
    for (int tap = 0; tap < filter.taps(); ++tap) {
      const int from_y = y * stride + tap / filter.kernel - filter.kernel / 2;
      const int shift = tap % filter.kernel - filter.kernel / 2, left = shift < 0 ? 1 : 0;
      const int count = min(divide_up(input.width - shift, stride), slopes.width) - left;
      if (!within(from_y, input.height) || count <= 0) continue;
      add_products<Unit>(input.floats(image, from_y, left * stride + shift) + first_input,
                         Index{stride} * input.channels,
                         slopes.floats(image, y, left) + first_output, slopes.channels, count,
                         own[tap]);
    }
    for (int x = 0; first_input == 0 && x < slopes.width; ++x)
      biases += load<Floats<channel_group>>(slopes.floats(image, y, x) + first_output);
  }
  for (int output = 0; output < min(channel_group, filter.outputs - first_output); ++output) {
    for (int tap = 0; tap < filter.taps(); ++tap) {
      for (int line = 0; line < min(channel_group, filter.inputs - first_input); ++line)
        add_gradient(sums[filter.index_of(first_output + output, tap, first_input + line)],
                     own[tap][line][output]);
    }
    if (first_input == 0)
      add_gradient(sums[filter.weight_count() + first_output + output], biases[output]);
  }
}

}  // namespace

void add_filter_gradient(Context& context, const FilterGradient& problem) {
  constexpr Index task_pixels = 4096;
  const Tensor& slopes = problem.output_gradient;
  const Index rows = Index{slopes.images} * slopes.height,
              run = divide_up(task_pixels, slopes.width);
  const int inputs = problem.filter.input_groups(),
            blocks = inputs * problem.filter.output_groups();
  parallel_for(context, divide_up(rows, run) * blocks, [&](Index task) {
    const Index first = task / blocks * run;
    const auto block = static_cast<int>(task % blocks);
    vectorised([&]<class Unit>(Unit) {
      add_rows<Unit>(problem, first, min(first + run, rows), block % inputs * channel_group,
                     block / inputs * channel_group);
    });
  });
}

}  // namespace damascene::detail::cpu
