// A row's three taps and their channels lie in one run of memory, so both the convolution and its
// gradient are products of a few strided lines with a group of 16 columns.
#include <algorithm>

#include "core/parallel.hpp"
#include "core/simd.hpp"
#include "network/convolution.hpp"

namespace damascene::detail::cpu {
namespace {

constexpr Index most_lines = 12;

/// A `Band` copies rows of one image with zero padding,
/// and with room for the last block of lines to overrun.
class Band {
 public:
  static constexpr Index rows = 8;

  Band(const ConstTensor& input, Index index, void* scratch)
      : image(index / bands_per_image(input)),
        top(index % bands_per_image(input) * rows),
        height(smaller(rows, input.shape(1) - top)),
        pitch(pitch_of(input)),
        values(static_cast<float*>(scratch)) {
    for (Index y = 0; y < height + 2; ++y) {
      float* end = std::fill_n(values + y * pitch, input.shape(3), 0.0F);
      if (within(top + y - 1, input.shape(1)))
        end = std::copy_n(&input(image, top + y - 1, 0, 0), input.stride(1), end);
      std::fill(end, values + (y + 1) * pitch, 0.0F);
    }
  }

  static Index count(const ConstTensor& input) { return input.shape(0) * bands_per_image(input); }
  static std::size_t bytes(const ConstTensor& input) {
    return sizeof(float) * (rows + 2) * pitch_of(input);
  }

  Index image, top, height, pitch;
  float* values;

 private:
  static Index bands_per_image(const ConstTensor& input) { return divide_up(input.shape(1), rows); }
  static Index pitch_of(const ConstTensor& input) {
    return (input.shape(2) + most_lines + 2) * input.shape(3);
  }
};

template <class Unit>
struct Block {
  static constexpr int vectors = channel_group / Unit::lanes;
  static constexpr int lines = smaller<int>(Unit::registers * 3 / 4 / vectors, most_lines);
  using Vector = Floats<Unit::lanes>;
  Vector sums[lines][vectors] = {};

  void add_products(const float* left, Index line_step, Index left_step, const float* right,
                    Index right_step, Index count) {
    for (Index i = 0; i < count; ++i, left += left_step, right += right_step) {
      Vector columns[vectors];
      DAMASCENE_UNROLL
      for (int v = 0; v < vectors; ++v) columns[v] = load<Vector>(right + v * Unit::lanes);
      DAMASCENE_UNROLL
      for (int line = 0; line < lines; ++line) {
        DAMASCENE_UNROLL
        for (int v = 0; v < vectors; ++v) sums[line][v] += left[line * line_step] * columns[v];
      }
    }
  }

  /// Calls `visit(line, first column, vector)`.
  template <class Visit>
  void for_each_sum(const Visit& visit) const {
    DAMASCENE_UNROLL
    for (int line = 0; line < lines; ++line) {
      DAMASCENE_UNROLL
      for (int v = 0; v < vectors; ++v) visit(line, v * Unit::lanes, sums[line][v]);
    }
  }
};

template <class Unit>
void convolve_row(const Convolution& problem, const Band& band, Index y) {
  using Vector = typename Block<Unit>::Vector;
  const Index inputs = problem.input.shape(3);
  const Index outputs = problem.output.shape(3);
  const Index width = problem.output.shape(2);
  for (Index group = 0; group < outputs; group += channel_group) {
    for (Index x = 0; x < width; x += Block<Unit>::lines) {
      Block<Unit> block;
      for (Index dy = 0; dy < 3; ++dy) {
        block.add_products(band.values + (y + dy) * band.pitch + x * inputs, inputs, 1,
                           problem.weights + 3 * dy * inputs * outputs + group, outputs,
                           3 * inputs);
      }
      const Index first = &problem.output(band.image, band.top + y, x, group) -  //
                          problem.output.data();
      block.for_each_sum([&](int line, int column, Vector sum) {
        if (x + line >= width) return;
        const Index at = first + line * outputs + column;
        if (problem.relu_mask == nullptr) sum += load<Vector>(problem.biases + group + column);
        const Vector relu_mask =
            problem.relu_mask == nullptr ? sum : load<Vector>(problem.relu_mask + at);
        store(problem.output.data() + at, relu_mask > 0 ? sum : Vector{});
      });
    }
  }
}

template <class Unit>
void add_band_gradient(const LayerGradient& problem, const Band& band) {
  const ConstTensor& gradient = problem.output_gradient;
  const Index inputs = problem.input.shape(3);
  const Index outputs = gradient.shape(3);
  for (Index group = 0; group < outputs; group += channel_group) {
    for (Index first = 0; first < kernel_taps * inputs; first += Block<Unit>::lines) {
      const float* input = band.values + first / (3 * inputs) * band.pitch + first % (3 * inputs);
      Block<Unit> block;
      for (Index y = 0; y < band.height; ++y) {
        block.add_products(input + y * band.pitch, 1, inputs,
                           &gradient(band.image, band.top + y, 0, group), outputs,
                           gradient.shape(2));
      }
      float sums[Block<Unit>::lines][channel_group];
      block.for_each_sum([&](int line, int column, auto sum) { store(&sums[line][column], sum); });
      for (Index i = 0; i < Block<Unit>::lines * channel_group; ++i) {
        add_gradient(
            problem.sums[(first + i / channel_group) * outputs + group + i % channel_group],
            sums[i / channel_group][i % channel_group]);
      }
    }
  }
  float biases[max_width] = {};
  const float* pixel = &gradient(band.image, band.top, 0, 0);
  for (Index i = 0; i < band.height * gradient.shape(2); ++i, pixel += outputs) {
    for (Index output = 0; output < outputs; ++output) biases[output] += pixel[output];
  }
  for (Index output = 0; output < outputs; ++output)
    add_gradient(problem.sums[kernel_taps * inputs * outputs + output], biases[output]);
}

template <class Body>
void for_each_band(Context& context, const ConstTensor& input, const Body& body) {
  parallel_with_scratch(context, Band::count(input), Band::bytes(input),
                        [&](Index index, void* scratch) {
                          const Band band(input, index, scratch);
                          vectorised([&](auto unit) { body(band, unit); });
                        });
}

}  // namespace

Index convolution_bytes(const Context& context, const Shape<4>& input) {
  const ConstTensor shaped(nullptr, input);
  return scratch_bytes(context, Band::count(shaped), Band::bytes(shaped));
}

void convolve(Context& context, const Convolution& problem) {
  for_each_band(context, problem.input, [&]<class Unit>(const Band& band, Unit /*unit*/) {
    for (Index y = 0; y < band.height; ++y) convolve_row<Unit>(problem, band, y);
  });
}

void add_layer_gradient(Context& context, const LayerGradient& problem) {
  for_each_band(context, problem.input, [&]<class Unit>(const Band& band, Unit /*unit*/) {
    add_band_gradient<Unit>(problem, band);
  });
}

}  // namespace damascene::detail::cpu
