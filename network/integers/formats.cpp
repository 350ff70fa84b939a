#include "formats.hpp"

#include <algorithm>

#include "core/checks.hpp"

namespace damascene::detail {
namespace {

/// Winograd's transform adds four values, which must then fit 16 bits.
constexpr int highest_input = (1 << 14) - 1;
/// A value is clamped only this far beyond its range. More would cost faint images their precision.
constexpr double value_headroom = 1.25;
/// A sum that overflows wraps around, which is far worse, so it gets more room.
constexpr double sum_headroom = 2;

/// Returns the largest shift from 1 to `most` at which `value` still fits under `limit`.
int shift_under(double limit, double value, int most) {
  int shift = 1;
  while (shift < most && std::ldexp(value, shift + 1) <= limit) ++shift;
  return shift;
}

IntegerFormat format_of_patches(const ops::Unfold& op) {
  // With a mean of 1/2, this count holds each level of a byte exactly.
  constexpr int highest = 64 * 255;
  const double largest = max(std::abs(op.mean), std::abs(1 - op.mean)) * std::abs(op.scale);
  return {max(largest, 1e-6) / highest, -highest, highest};
}

/// The rounding of the first layer's values decides the map of a very dark image. Its inputs are
/// bounded, so each of its channels can have the finest step that no image exceeds. Sets `gains` to
/// that end, and returns the range that they all then fill.
LayerRange equalise(const Node& node, const IntegerFormat& input, std::vector<float>& gains) {
  // A higher gain would leave the next layer's weights too few bits.
  constexpr double highest_gain = 6;
  const std::size_t inputs = node.weights.size() / node.biases.size();
  std::vector<double> bounds;
  for (const float bias : node.biases) {
    double sum = 0;
    for (const Half weight : std::span(node.weights).subspan(bounds.size() * inputs, inputs))
      sum += std::abs(to_float(weight));
    bounds.push_back(std::fma(sum, input.highest * input.step, std::abs(bias)));
  }
  const double widest = std::clamp<double>(std::ranges::max(bounds), 1e-20, max_range);
  for (const double bound : bounds)
    gains.push_back(static_cast<float>(widest / max(bound, widest / highest_gain)));
  return {static_cast<float>(widest), static_cast<float>(widest / value_headroom)};
}

/// Returns a bound on what Winograd's transform makes of the weights between two channels: the
/// corners, halves of sums of three, and quarters of sums of all nine.
float transformed_bound(const Node& node, const Filter& filter, int output, int input) {
  float rows[3] = {}, columns[3] = {};
  for (int tap = 0; tap < 9; ++tap) {
    const float size = std::abs(to_float(node.weights[filter.index_of(output, tap, input)]));
    rows[tap / 3] += size;
    columns[tap % 3] += size;
  }
  return std::max({rows[0], rows[2], columns[0], columns[2], (rows[0] + rows[1] + rows[2]) / 2}) /
         2;
}

/// Returns a bound on the weights in every form in which they may be packed.
float largest_weight(const Node& node, const Filter& filter, const IntegerFormat& format) {
  float largest = 0;
  const Half* weight = node.weights.data();
  for (int output = 0; output < filter.outputs; ++output) {
    // Few weights are large enough to matter, even if the transform makes the most of them.
    const float most_growth = 2.25F * IntegerFormat::gain_of(format.gains, output);
    for (int index = 0; index < filter.taps() * filter.inputs; ++index) {
      float size = to_float(*weight++ & 0x7fffU);
      if (size * most_growth <= largest) continue;
      const int input = index % filter.inputs;
      if (filter.kernel == 3) size = max(size, transformed_bound(node, filter, output, input));
      largest = max(largest, size * format.gain(output, input));
    }
  }
  return largest;
}

IntegerFormat format_of_convolution(const Graph& graph, int index, LayerRange range,
                                    const std::vector<IntegerFormat>& earlier) {
  const Node& node = graph.nodes()[index];
  const auto& op = std::get<ops::Convolution>(node.op);
  const auto is_read_as = [&](std::size_t operand) {
    return std::ranges::any_of(graph.nodes(), [&](const Node& other) {
      return operand < other.inputs.size() && other.inputs[operand] == index;
    });
  };
  const bool is_multiplied = is_read_as(0), is_added = is_read_as(1);
  const IntegerFormat& input = earlier[node.inputs[0]];
  IntegerFormat format{
      .input_step = input.step, .reads_unsigned = input.lowest == 0, .input_gains = input.gains};
  format.highest = !is_multiplied ? INT16_MAX : op.relu ? highest_input : highest_input / 2;
  format.lowest = op.relu ? 0 : -format.highest;
  if (index == 1 && node.inputs.size() == 1 && is_multiplied && !is_added)
    range = equalise(node, input, format.gains);

  const Filter filter{op.outputs, op.kernel, graph.spec(node.inputs[0]).channels};
  const double weight = largest_weight(node, filter, format);
  float bias = 0;
  for (const float own : node.biases) bias = max(bias, std::abs(own));
  // This is the finest unit in which the sums fit 32 bits, and the weights 16.
  const double unit =
      max(sum_headroom * max(range.sum, bias) / INT32_MAX, weight * input.step / (INT16_MAX - 1));
  const double residual_step = node.inputs.size() == 2 ? earlier[node.inputs[1]].step : 0;
  // The step must also leave room for the two shifts, whatever the weights are.
  format.step = std::clamp(std::max({value_headroom * range.value / format.highest, 2 * unit,
                                     2 * residual_step / INT16_MAX}),
                           1e-30, 1e30);
  format.shift = shift_under(format.step, unit, 24);
  format.fine_shift = shift_under(INT16_MAX * format.step, residual_step, min(format.shift, 14));
  format.residual_factor =
      static_cast<int>(std::lround(std::ldexp(residual_step / format.step, format.fine_shift)));
  return format;
}

}  // namespace

const std::vector<IntegerFormat>& integer_formats(const Context& context, const Graph& graph) {
  const auto convolves = [](const Node& node) {
    return std::holds_alternative<ops::Convolution>(node.op);
  };
  require(context.backend() == Backend::cpu &&
              std::holds_alternative<ops::Unfold>(graph.nodes()[0].op) &&
              std::all_of(graph.nodes().begin() + 1, graph.nodes().end(), convolves),
          "network", "only convolutions of an image can run in integers, and only on the CPU");
  IntegerForm& form = graph.integer_form();
  const std::lock_guard lock(form.mutex);
  if (!form.formats.empty()) return form.formats;
  const std::vector<LayerRange> ranges =
      graph.ranges().empty() ? probe_ranges(graph, context.state().threads) : graph.ranges();
  std::vector<IntegerFormat> formats{format_of_patches(std::get<ops::Unfold>(graph.nodes()[0].op))};
  for (int node = 1; node < graph.size(); ++node)
    formats.push_back(format_of_convolution(graph, node, ranges[node - 1], formats));
  return form.formats = std::move(formats);
}

}  // namespace damascene::detail
