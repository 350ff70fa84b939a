// This is what a graph's integers mean.
#pragma once
#include <mutex>

#include "network/graph.hpp"

namespace damascene::detail {

/// No range is larger, so that every step is a finite float.
inline constexpr float max_range = 1e20F;

/// An `IntegerFormat` says how one node makes its integers.
struct IntegerFormat {
  double step = 1;              ///< The node's tensor holds multiples of this,
  int lowest = 0, highest = 0;  ///< which are clamped to these counts.
  int shift = 0;                ///< A sum counts in units of `step` / 2^`shift`.
  double input_step = 1;
  /// The input reaches 2^14 and is never negative, so four of its values overflow a signed sum.
  bool reads_unsigned = false;
  /// The residual is multiplied by this factor, and added where a unit is `step` / 2^`fine_shift`.
  int residual_factor = 0, fine_shift = 0;
  /// If there are any, each channel's step is finer by its gain.
  std::vector<float> gains, input_gains;

  /// Returns the factor on the weights between two channels, which may be padding.
  float gain(int output, int input) const {
    return gain_of(gains, output) / gain_of(input_gains, input);
  }
  static float gain_of(const std::vector<float>& all, int channel) {
    return channel < std::ssize(all) ? all[channel] : 1;
  }
  double sum_unit() const { return std::ldexp(step, -shift); }
};

/// An `IntegerForm` is what a graph keeps from its first run in integers on.
struct IntegerForm {
  std::mutex mutex;
  std::vector<IntegerFormat> formats;
};

/// Returns each node's format, which the first call chooses from the graph's ranges, or else from
/// those that it probes.
/// @throws InvalidArgument unless the graph is an `Unfold` and then convolutions, on the CPU.
const std::vector<IntegerFormat>& integer_formats(const Context& context, const Graph& graph);

/// Runs the graph in floats on generated patterns, and returns a range for each convolution.
std::vector<LayerRange> probe_ranges(const Graph& graph, int threads);

}  // namespace damascene::detail
