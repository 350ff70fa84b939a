#pragma once
#include <map>
#include <mutex>

#include "network/graph.hpp"

namespace damascene::detail {

/// `PackedWeights` keeps each node's parameters in the forms that its kernels have asked for.
class PackedWeights {
 public:
  /// Serves as `Call::packed` for a graph that is not being trained.
  const void* get(Context& context, const Node& node, int form, Index bytes, const Pack& pack) {
    constexpr Index cache_line = 64;
    const std::lock_guard lock(mutex_);
    Array<std::byte, 1>& entry = entries_[{&node, form}];
    const auto aligned = [](const Array<std::byte, 1>& memory) {
      return memory.data() + -reinterpret_cast<std::uintptr_t>(memory.data()) % cache_line;
    };
    if (!entry.empty()) return aligned(entry);
    Array<std::byte, 1> memory;
    if (context.backend() == Backend::cpu) {
      memory = Array<std::byte, 1>({bytes + cache_line});
      pack({node.weights.data(), nullptr, node.biases.data()}, aligned(memory));
    } else {
      memory = {context, {bytes}};
      const auto weights = upload_vector(context, node.weights);
      const auto biases = upload_vector(context, node.biases);
      pack({weights.data(), nullptr, biases.data()}, memory.data());
    }
    return aligned(entry = std::move(memory));
  }

 private:
  std::mutex mutex_;
  std::map<std::pair<const Node*, int>, Array<std::byte, 1>> entries_;
};

}  // namespace damascene::detail
