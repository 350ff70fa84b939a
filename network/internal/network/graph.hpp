// A network is a graph of operators, from a batch of images to one logit for each of their pixels.
#pragma once
#include <memory>
#include <string>

#include "network/operators.hpp"

namespace damascene::detail {

/// Node i makes tensor i. Only the first node reads no tensor.
struct Node {
  std::string name;
  Operator op;
  std::vector<int> inputs;
  std::vector<Half> weights;
  std::vector<float> biases;
};

/// A `LayerRange` holds the largest magnitudes that a node was seen to reach.
struct LayerRange {
  float sum = 0;    ///< This is before a convolution's residual and ReLU,
  float value = 0;  ///< and this after them.
};

class PackedWeights;
struct IntegerForm;

class Graph {
 public:
  /// The last node is the head, whose result is in float32. With a `depth_to_space` of 1 it has one
  /// channel at full size. With 2 it has four at half size, of which channel 2 dy + dx at (y, x) is
  /// the pixel (2 y + dy, 2 x + dx).
  /// Any `ranges` are those of the nodes after the first.
  /// @throws InvalidArgument that names the node and the cause.
  explicit Graph(std::vector<Node> nodes, int depth_to_space = 1,
                 std::vector<LayerRange> ranges = {});

  const std::vector<Node>& nodes() const { return nodes_; }
  int size() const { return static_cast<int>(nodes_.size()); }
  const TensorSpec& spec(int tensor) const { return specs_[tensor]; }
  int depth_to_space() const { return depth_to_space_; }
  const std::vector<LayerRange>& ranges() const { return ranges_; }
  /// Counts the channels of the images, for a graph that begins with `Unfold`.
  int bands() const { return std::get<ops::Unfold>(nodes_[0].op).bands; }

  /// The parameters are each node's weights and then its biases. Returns where a node's begin.
  Index first_parameter(int node) const { return first_parameters_[node]; }
  Index parameter_count() const { return first_parameters_.back(); }

  /// A part of an image is computed just as the whole is, if its corner lies at multiples of this.
  Index alignment() const { return alignment_; }
  /// Returns the radius of the receptive field: no pixel further away affects a logit.
  Index receptive_radius() const { return specs_.back().radius + depth_to_space_ - 1; }
  /// Says whether that field is bounded, so that tiles change no result.
  bool is_local() const { return receptive_radius() < whole_image; }

  /// All contexts on the CPU share these, which lie outside their budgets.
  PackedWeights& host_weights() const { return *host_weights_; }
  IntegerForm& integer_form() const { return *integer_form_; }

 private:
  std::vector<Node> nodes_;
  int depth_to_space_;
  std::vector<LayerRange> ranges_;
  std::vector<TensorSpec> specs_;
  std::vector<Index> first_parameters_{0};
  Index alignment_ = 1;
  std::shared_ptr<PackedWeights> host_weights_;
  std::shared_ptr<IntegerForm> integer_form_;
};

using SharedGraph = std::shared_ptr<const Graph>;

}  // namespace damascene::detail
