// Each back end compiles every operator of the table, and runs nodes.
#pragma once
#include "network/pass.hpp"

namespace damascene::detail {

struct TakeLogits {
  static constexpr KernelName name{"network", "take_logits"};
  Logits head;
  int top, left;
  View<float, 3> logits;

  DAMASCENE_PORTABLE void operator()(Index image, Index y, Index x) const {
    logits(image, y, x) =
        head(static_cast<int>(image), top + static_cast<int>(y), left + static_cast<int>(x));
  }
};

template <class On>
void backward_on(const Operator& op, const Call& call, const Gradients& gradients) {
  const auto run = [&](const auto& own) {
    if constexpr (requires { own.template backward<On>(call, gradients); }) {
      own.template backward<On>(call, gradients);
    } else {
      throw InvalidArgument(std::string("training: the operator ") + own.name + " has no gradient");
    }
  };
  std::visit(run, op);
}

/// It queues the nodes from `first` to before `end`, with these weights.
using RunNodes = std::function<void(PackedWeights& weights, int first, int end)>;

// `run_pass` runs all nodes.
namespace cpu {
void forward(Context& context, const Operator& op, const Call& call);
void backward(Context& context, const Operator& op, const Call& call, const Gradients& gradients);
void run_pass(Context& context, const SharedGraph& graph, const Feed& feed, void* arena,
              const RunNodes& run);
}  // namespace cpu
namespace cuda {
void forward(Context& context, const Operator& op, const Call& call);
void backward(Context& context, const Operator& op, const Call& call, const Gradients& gradients);
void run_pass(Context& context, const SharedGraph& graph, const Feed& feed, void* arena,
              const RunNodes& run);
}  // namespace cuda

}  // namespace damascene::detail
