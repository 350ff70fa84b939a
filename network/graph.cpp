#include "network/graph.hpp"

#include <fmt/format.h>
#include <Eigen/Core>

#include "core/checks.hpp"
#include "integers/formats.hpp"
#include "packed_weights.hpp"

namespace damascene::detail {
namespace {

bool is_finite(Half half) {
  constexpr Half exponent = 0x7c00;
  return (half & exponent) != exponent;
}

TensorSpec checked_spec(const Node& node, const std::vector<TensorSpec>& earlier) {
  std::vector<TensorSpec> inputs;
  require_node(earlier.empty() || !node.inputs.empty(), "must read an earlier layer");
  for (const int input : node.inputs) {
    require_node(within(input, std::ssize(earlier)), "must read an earlier layer");
    inputs.push_back(earlier[input]);
  }
  const TensorSpec spec = std::visit([&](const auto& op) { return op.shape(inputs); }, node.op);
  require_node(spec.level <= 8, "lies behind more than 8 strides");
  require_node(std::ssize(node.weights) == spec.weights && std::ssize(node.biases) == spec.biases,
               "has the wrong number of weights or biases for the layer that it reads");
  require_node(std::ranges::all_of(node.weights, is_finite) &&
                   std::ranges::all_of(node.biases, [](float bias) { return std::isfinite(bias); }),
               "has a weight or a bias that is not finite");
  return spec;
}

}  // namespace

Half to_half(float value) {
  return Eigen::numext::bit_cast<Half>(Eigen::half(value));
}

Graph::Graph(std::vector<Node> nodes, int depth_to_space, std::vector<LayerRange> ranges)
    : nodes_(std::move(nodes)),
      depth_to_space_(depth_to_space),
      ranges_(std::move(ranges)),
      host_weights_(std::make_shared<PackedWeights>()),
      integer_form_(std::make_shared<IntegerForm>()) {
  require_range("network", "the number of layers", max(size() - 1, 0), 1, 1000);
  for (const Node& node : nodes_) {
    try {
      specs_.push_back(checked_spec(node, specs_));
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(fmt::format("network: the layer {} {}", node.name, error.what()));
    }
    first_parameters_.push_back(parameter_count() + specs_.back().weights + specs_.back().biases);
    // The CPU computes blocks of 2x2 outputs, whose rounding depends on where they begin.
    alignment_ = max(alignment_, Index{2} << specs_.back().level);
  }
  require(ranges_.empty() || ranges_.size() + 1 == nodes_.size(), "network",
          "there must be one range for each layer");
  for (const LayerRange& range : ranges_) {
    for (const float limit : {range.sum, range.value})
      require_range("network", "a layer's range", limit, 0, max_range);
  }
  const TensorSpec& head = specs_.back();
  require(
      head.level <= 1 && depth_to_space == 1 << head.level && head.channels == 1 << 2 * head.level,
      "network", "the head must have one output at full size, or four at half size");
}

}  // namespace damascene::detail
