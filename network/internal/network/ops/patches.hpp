#pragma once
#include "network/operator.hpp"

namespace damascene::detail::ops {

/// `Patches` makes a pixel of each square cell, whose channels are [y][x][channel] of the cell and
/// `overlap` pixels around it. The border's pixels are repeated.
struct Patches {
  static constexpr const char* name = "patches";
  int levels;  ///< A cell's side is 2 to this power.
  int overlap;

  constexpr int side() const { return (1 << levels) + 2 * overlap; }

  TensorSpec shape(std::span<const TensorSpec> inputs) const {
    require_node(inputs.size() == 1 && inputs[0].channels <= 8, "must read 1 to 8 channels");
    require_node(levels >= 1 && levels <= 4 && overlap >= 0 && overlap <= 2,
                 "must have cells of 2 to 16 pixels, which overlap by 0 to 2");
    const TensorSpec& input = inputs[0];
    return {side() * side() * input.channels, input.level + levels,
            input.radius + (Index{side() - overlap - 1} << input.level)};
  }

  template <class On>
  void forward(const Call& call) const;
};

struct GatherPatches {
  static constexpr KernelName name{"network", "gather_patches"};
  Patches op;
  Tensor input, output;
  int channels;

  DAMASCENE_PORTABLE void operator()(int image, int y, int x, int octet) const {
    output.store(image, y, x, octet, Octet::of([&](int i) {
                   const int tap = (8 * octet + i) / channels, channel = (8 * octet + i) % channels;
                   const Octet pixel =
                       input.load_clamped(image, (y << op.levels) + tap / op.side() - op.overlap,
                                          (x << op.levels) + tap % op.side() - op.overlap, 0);
                   // An index that is only known now would move the octet out of the registers.
                   float value = 0;
                   DAMASCENE_UNROLL
                   for (int j = 0; j < 8; ++j) value = j == channel ? pixel[j] : value;
                   return value;
                 }));
  }
};

template <class On>
void Patches::forward(const Call& call) const {
  On::for_each_octet(call.context, call.output,
                     GatherPatches{*this, call.inputs[0], call.output, call.input_channels});
}

}  // namespace damascene::detail::ops
