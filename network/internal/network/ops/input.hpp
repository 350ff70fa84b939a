#pragma once
#include "network/operator.hpp"

namespace damascene::detail::ops {

/// An `Input` begins a graph whose caller writes the first tensor, which spares a copy.
struct Input {
  static constexpr const char* name = "input";
  int channels;

  TensorSpec shape(std::span<const TensorSpec> inputs) const {
    require_node(inputs.empty() && channels >= 1, "must read no layer, and have channels");
    return {channels};
  }

  template <class On>
  void forward(const Call& call) const {
    call.feed.write(call.output);
  }

  template <class On>
  void backward(const Call& /*call*/, const Gradients& /*gradients*/) const {}
};

}  // namespace damascene::detail::ops
