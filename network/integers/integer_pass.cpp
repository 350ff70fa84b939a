#include "integer_pass.hpp"

#include "kernels.hpp"

namespace damascene::detail {

void forward_in_integers(const Operator& op, const Call& call, const IntegerFormat& format) {
  if (const auto* unfold = std::get_if<ops::Unfold>(&op))
    return cpu::write_integer_patches(call, *unfold, format);
  cpu::convolve_integers(call, std::get<ops::Convolution>(op).problem_of(call), format);
}

Workspace integer_workspace(const Operator& op, const Call& call) {
  if (const auto* unfold = std::get_if<ops::Unfold>(&op))
    return {cpu::integer_patches_bytes(call.context, *unfold, call.output)};
  const ConvolutionProblem problem = std::get<ops::Convolution>(op).problem_of(call);
  return {cpu::integer_convolution_bytes(call.context, problem)};
}

}  // namespace damascene::detail
