#include "network/trainer.hpp"

#include <numeric>

#include "backends.hpp"
#include "core/checks.hpp"
#include "core/for_each.hpp"
#include "trainer_ops.hpp"

namespace damascene::detail {

NetworkTrainer::NetworkTrainer(Context& context, SharedGraph start, const std::vector<float>& rates)
    : context_(context),
      start_(std::move(start)),
      rates_(upload_vector(context, rates)),
      sums_(context, rates_.shape()),
      moments_(zeros<float, 2>(context, {2, rates_.size()})) {
  require(std::ssize(rates) == start_->parameter_count(), "training",
          "each parameter needs a rate");
  std::vector<float> parameters;
  for (const Node& node : start_->nodes()) {
    const auto first = rates.begin() + std::ssize(parameters);
    std::ranges::transform(node.weights, std::back_inserter(parameters), to_float);
    parameters.insert(parameters.end(), node.biases.begin(), node.biases.end());
    is_frozen_.push_back(
        std::all_of(first, rates.begin() + std::ssize(parameters), std::logical_not()));
  }
  parameters_ = upload_vector(context, parameters);
}

float NetworkTrainer::backpropagate(const Feed& feed, View<const float, 3> targets) {
  const Graph& graph = *start_;
  const Arena arena(context_, graph, feed.shape, true);
  const Array<std::byte, 1> memory(context_, {arena.bytes});
  std::vector<Array<std::byte, 1>> packed;
  const auto call_of = [&](int node) {
    packed.clear();
    Call call = arena.call(context_, graph, node, feed, memory.data());
    call.packed = [&, node](int /*form*/, Index bytes, const Pack& pack) {
      const float* own = parameters_.data() + graph.first_parameter(node);
      pack({nullptr, own, own + graph.spec(node).weights},
           packed.emplace_back(context_, Shape<1>{bytes}).data());
      return packed.back().data();
    };
    return call;
  };
  for (int node = 0; node < graph.size(); ++node)
    DAMASCENE_DISPATCH(forward, context_, graph.nodes()[node].op, call_of(node));

  std::vector<Array<std::byte, 1>> gradients(graph.size());
  const auto gradient_of = [&](int tensor) {
    Gradient gradient{
        Tensor::native(context_, arena.tensors[tensor].shape(), graph.spec(tensor).channels),
        !gradients[tensor].empty()};
    if (!gradient.has_values) gradients[tensor] = {context_, {gradient.tensor.bytes()}};
    gradient.tensor.data = gradients[tensor].data();
    return gradient;
  };
  const int head = graph.size() - 1;
  if (batches_in_losses_++ == 0) losses_ = zeros<float, 3>(context_, targets.shape());
  for_each(context_, arena.tensors[head].shape(),
           CrossEntropy{{arena.tensor(head, memory.data()), graph.depth_to_space() - 1},
                        targets,
                        gradient_of(head).tensor,
                        losses_});

  fill_bytes(context_, sums_, 0);
  for (int node = head; node > 0; --node, gradients.pop_back()) {
    // A file may hold a layer that nothing reads.
    if (gradients[node].empty()) continue;
    const Node& own = graph.nodes()[node];
    const auto of_input = [&](int input) {
      return own.inputs[input] == 0 ? std::nullopt : std::optional(gradient_of(own.inputs[input]));
    };
    std::int64_t* sums = is_frozen_[node] ? nullptr : sums_.data() + graph.first_parameter(node);
    DAMASCENE_DISPATCH(backward, context_, own.op, call_of(node),
                       Gradients{gradient_of(node).tensor, of_input, sums});
  }
  return gradient_unit / CrossEntropy::loss_scale / static_cast<float>(targets.size());
}

void NetworkTrainer::step(const Feed& feed, View<const float, 3> targets, float rate, float decay) {
  const float scale = backpropagate(feed, targets);
  const auto count = static_cast<float>(++steps_);
  const float correction =
      std::sqrt(1 - std::pow(AdamStep::beta2, count)) / (1 - std::pow(AdamStep::beta1, count));
  for_each(context_, {1, 1, parameters_.size()},
           AdamStep{sums_.data(), scale, moments_[0].data(), moments_[1].data(), rates_.data(),
                    correction * rate, rate * decay, parameters_.data()});
}

std::vector<float> NetworkTrainer::gradient(const Feed& feed, View<const float, 3> targets) {
  const float scale = backpropagate(feed, targets);
  std::vector<float> result(sums_.size());
  std::ranges::transform(download_vector(context_, sums_), result.begin(),
                         [&](std::int64_t sum) { return scale * static_cast<float>(sum); });
  return result;
}

double NetworkTrainer::take_loss() {
  const std::vector<float> losses = download_vector(context_, losses_);
  return std::accumulate(losses.begin(), losses.end(), 0.0) /
         static_cast<double>(losses_.size() * std::exchange(batches_in_losses_, 0));
}

std::vector<Node> NetworkTrainer::nodes() const {
  const std::vector<float> parameters = download_vector(context_, parameters_);
  std::vector<Node> nodes = start_->nodes();
  auto next = parameters.begin();
  for (Node& node : nodes) {
    for (Half& weight : node.weights) weight = to_half(*next++);
    for (float& bias : node.biases) bias = *next++;
  }
  return nodes;
}

}  // namespace damascene::detail
