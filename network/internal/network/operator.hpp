// An operator is a struct of its attributes with three members, and a file of its own in ops/:
//
//   TensorSpec shape(std::span<const TensorSpec> inputs) const;
//   template <class On> void forward(const Call& call) const;
//   template <class On> void backward(const Call& call, const Gradients& gradients) const;
//
// `On` is the back end. `On::for_each_octet(context, tensor, kernel)` calls `kernel(image, y, x,
// octet)` for all of a tensor. If an operator takes memory, it also has `Workspace
// workspace(call)`. One without `backward` cannot be trained through.
//
// `shape` checks its inputs with `require_node`. A kernel that reaches r pixels has the radius
// `input.radius + (r << input.level)`. `forward` may only launch kernels and call `call.packed`,
// since a CUDA graph records nothing else. `workspace` gets a call whose tensors have no data.
// Padded channels must be given a finite value, and may hold any, so a sum over channels must stop
// at `call.input_channels`. A tuned kernel is a pair behind `DAMASCENE_DISPATCH`.
#pragma once
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/context_state.hpp"
#include "network/tensor.hpp"

namespace damascene::detail {

/// This is the radius of a tensor whose values depend on all of the image, or on its size.
inline constexpr Index whole_image = Index{1} << 40;

/// A `TensorSpec` is all that is known of an operator's result without an image.
struct TensorSpec {
  int channels = 0;
  int level = 0;            ///< The tensor has 1 / 2^level of the image's sides, rounded up.
  Index radius = 0;         ///< No pixel of the image that is further away affects a value.
  Index weights = 0;        ///< The operator needs this many weights,
  Index biases = 0;         ///< and this many biases.
  bool is_precise = false;  ///< A GPU keeps the result as a pair of float16.
};

/// Refuses a node in a shape rule. The graph puts "the layer NAME" before the cause.
inline void require_node(bool condition, const char* cause) {
  if (!condition) throw InvalidArgument(cause);
}

/// `Parameters` are one node's, in the context's memory. The weights are floats only in training.
struct Parameters {
  const Half* halves;
  const float* floats;
  const float* biases;

  DAMASCENE_PORTABLE float weight(Index index) const {
    return floats != nullptr ? floats[index] : to_float(halves[index]);
  }
};

/// A `Feed` is a batch for a graph's first operator, which takes one of the two forms.
struct Feed {
  Shape<3> shape;               ///< It counts the images, and their rows and columns.
  View<const float, 4> images;  ///< These are [image][y][x][channel], in the context's memory.
  std::function<void(const Tensor&)> write;  ///< This fills the first tensor.
  bool in_integers = false;  ///< Only the CPU has them, for an `Unfold` and then convolutions.
};

/// It writes a node's parameters to aligned memory, in the order in which a kernel reads them. Both
/// lie in the context's memory, so only a kernel may touch them.
using Pack = std::function<void(const Parameters& parameters, void* packed)>;

/// A `Call` is one operator's work on one batch.
struct Call {
  Context& context;
  const Feed& feed;
  std::vector<Tensor> inputs;
  Tensor output;
  int input_channels;  ///< The first input has this many without its padding.
  /// Returns the node's parameters as `pack` wrote them. Each `form` is packed only once, unless
  /// training has changed the parameters since.
  std::function<const void*(int form, Index bytes, const Pack& pack)> packed;
};

struct Workspace {
  Index scratch = 0;  ///< These bytes are held during the call,
  Index packed = 0;   ///< and these stay in the context.
};

/// A tensor's gradient is the sum over the operators that read it. Each adds once to every octet.
struct Gradient {
  Tensor tensor;
  bool has_values;

  DAMASCENE_PORTABLE void add(int image, int y, int x, int octet, const Octet& value) const {
    tensor.store(image, y, x, octet, has_values ? value + tensor.load(image, y, x, octet) : value);
  }
};

struct Gradients {
  Tensor output;  ///< The gradient of the operator's result may be overwritten.
  /// Returns the gradient of an input, which the caller must then add to, unless none is needed.
  std::function<std::optional<Gradient>(int input)> of_input;
  /// `add_gradient` adds to these, first for each weight and then for each bias. They are null if
  /// the node is frozen.
  std::int64_t* sums;
};

/// The parameters' gradients are summed as integers, so that the order of threads changes nothing.
/// Each `add_gradient` is atomic and rounds to this unit, so sum a row before calling it.
inline constexpr float gradient_unit = 0x1p-16F;

DAMASCENE_PORTABLE void add_gradient(std::int64_t& sum, float value) {
  const long long units = llrintf(value / gradient_unit);
#ifdef __CUDA_ARCH__
  atomicAdd(reinterpret_cast<unsigned long long*>(&sum), static_cast<unsigned long long>(units));
#else
  std::atomic_ref(sum).fetch_add(units, std::memory_order_relaxed);
#endif
}

}  // namespace damascene::detail
