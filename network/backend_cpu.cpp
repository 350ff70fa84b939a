#include "backends.hpp"
#include "core/instruction_set.hpp"

namespace damascene::detail::cpu {
namespace {

struct OnCpu {
  static constexpr Backend backend = Backend::cpu;

  template <class Kernel>
  static void for_each_octet(Context& context, const Tensor& tensor, const Kernel& kernel) {
    const int height = tensor.height, width = tensor.width, octets = tensor.octets();
    const Index pixels = Index{tensor.images} * height * width;
    parallel_pieces(context, pixels, divide_up(4096, octets), [&](Index first, Index end) {
      vectorised<InstructionSet::avx2>([&](auto /*unit*/) {
        const Kernel own = kernel;  // The compiler knows that no store can alias a local copy.
        for (Index row = first / width; row * width < end; ++row) {
          const auto image = static_cast<int>(row / height), y = static_cast<int>(row % height);
          const auto stop = static_cast<int>(min<Index>(end - row * width, width));
          for (auto x = static_cast<int>(max(first - row * width, 0)); x < stop; ++x) {
            for (int octet = 0; octet < octets; ++octet) own(image, y, x, octet);
          }
        }
      });
    });
  }
};

}  // namespace

void forward(Context& /*context*/, const Operator& op, const Call& call) {
  std::visit([&](const auto& own) { own.template forward<OnCpu>(call); }, op);
}

void backward(Context& /*context*/, const Operator& op, const Call& call,
              const Gradients& gradients) {
  backward_on<OnCpu>(op, call, gradients);
}

void run_pass(Context& /*context*/, const SharedGraph& graph, const Feed& /*feed*/, void* /*arena*/,
              const RunNodes& run) {
  run(graph->host_weights(), 0, graph->size());
}

}  // namespace damascene::detail::cpu
