// A row's three taps and their channels lie in one run of memory, so both the convolution and its
// gradient are products of a few strided lines with a group of 16 columns.
#include <algorithm>

#include "core/parallel.hpp"
#include "core/simd.hpp"
#include "network/convolution.hpp"

namespace damascene::detail::cpu {
namespace {

constexpr Index max_lines = 12;

/// A `Band` copies a few rows of one image, or a part of long ones, with a pixel around them. They
/// lie end to end, so that a narrow image fills its blocks too, and the last block may overrun.
class Band {
 public:
  static constexpr Index rows = 8;
  static constexpr Index columns = 512;

  Band(const ConstTensor& input, Index index, void* scratch)
      : image(index / across(input) / down(input)),
        top(index / across(input) % down(input) * rows),
        left(index % across(input) * columns),
        height(min(rows, input.shape(1) - top)),
        width(min(columns, input.shape(2) - left)),
        pitch((width + 2) * input.shape(3)),
        values(static_cast<float*>(scratch)) {
    const Index channels = input.shape(3);
    const Index first = max(left - 1, 0);
    const Index length = (min(left + width + 1, input.shape(2)) - first) * channels;
    for (Index y = 0; y < height + 2; ++y) {
      float* end = std::fill_n(values + y * pitch, left == 0 ? channels : 0, 0.0F);
      if (within(top + y - 1, input.shape(1)))
        end = std::copy_n(&input(image, top + y - 1, first, 0), length, end);
      std::fill(end, values + (y + 1) * pitch, 0.0F);
    }
    std::fill_n(values + (height + 2) * pitch, max_lines * channels, 0.0F);
  }

  static Index count(const ConstTensor& input) {
    return input.shape(0) * down(input) * across(input);
  }
  static std::size_t bytes(const ConstTensor& input) {
    const Index pixels = (rows + 2) * (min(columns, input.shape(2)) + 2) + max_lines;
    return sizeof(float) * pixels * input.shape(3);
  }

  Index image, top, left, height, width, pitch;
  float* values;

 private:
  static Index down(const ConstTensor& input) { return divide_up(input.shape(1), rows); }
  static Index across(const ConstTensor& input) { return divide_up(input.shape(2), columns); }
};

template <class Unit>
struct Block {
  static constexpr int vectors = channel_group / Unit::lanes;
  static constexpr int lines = min<int>(Unit::registers * 3 / 4 / vectors, max_lines);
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
void convolve_band(const Convolution& problem, const Band& band) {
  using Vector = typename Block<Unit>::Vector;
  constexpr Index lines = Block<Unit>::lines;
  const Index inputs = problem.input.shape(3);
  const Index outputs = problem.output.shape(3);
  const Index corner = &problem.output(band.image, band.top, band.left, 0) - problem.output.data();
  const Index places = band.height * (band.width + 2) - 2;
  for (Index group = 0; group < outputs; group += channel_group) {
    for (Index place = 0, y = 0, x = 0; place < places; place += lines) {
      Block<Unit> block;
      for (Index dy = 0; dy < 3; ++dy) {
        block.add_products(band.values + dy * band.pitch + place * inputs, inputs, 1,
                           problem.weights + 3 * dy * inputs * outputs + group, outputs,
                           3 * inputs);
      }
      // The places between two rows have no output.
      Index starts[lines];
      for (Index& start : starts) {
        const bool is_pixel = x < band.width && y < band.height;
        start = is_pixel ? corner + y * problem.output.stride(1) + x * outputs + group : -1;
        if (++x < band.width + 2) continue;
        x = 0;
        ++y;
      }
      block.for_each_sum([&](int line, int column, Vector sum) {
        if (starts[line] < 0) return;
        const Index at = starts[line] + column;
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
                           &gradient(band.image, band.top + y, band.left, group), outputs,
                           band.width);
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
  for (Index y = 0; y < band.height; ++y) {
    const float* pixel = &gradient(band.image, band.top + y, band.left, 0);
    for (Index x = 0; x < band.width; ++x, pixel += outputs) {
      for (Index output = 0; output < outputs; ++output) biases[output] += pixel[output];
    }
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
    convolve_band<Unit>(problem, band);
  });
}

void add_layer_gradient(Context& context, const LayerGradient& problem) {
  for_each_band(context, problem.input, [&]<class Unit>(const Band& band, Unit /*unit*/) {
    add_band_gradient<Unit>(problem, band);
  });
}

}  // namespace damascene::detail::cpu
