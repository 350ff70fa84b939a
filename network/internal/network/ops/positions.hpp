#pragma once
#include "network/operator.hpp"

namespace damascene::detail::ops {

/// `Positions` adds a square table [y][x][channel] of weights, stretched bicubically over the
/// image.
struct Positions {
  static constexpr const char* name = "positions";
  int side;

  TensorSpec shape(std::span<const TensorSpec> inputs) const {
    require_node(inputs.size() == 1, "must read one earlier layer");
    require_node(side >= 1 && side <= 256, "must have a side of 1 to 256");
    const TensorSpec& input = inputs[0];
    return {input.channels, input.level, whole_image, Index{side} * side * input.channels};
  }

  Tensor table_for(const Call& call) const {
    return Tensor::native(call.context, {1, side, side}, call.input_channels);
  }
  Workspace workspace(const Call& call) const { return {.packed = table_for(call).bytes()}; }

  struct PackTable {
    static constexpr KernelName name{"network", "pack_positions"};
    Parameters parameters;
    Tensor table;
    int channels;

    DAMASCENE_PORTABLE void operator()(int /*image*/, int y, int x, int octet) const {
      const Index first = (Index{y} * table.width + x) * channels + Index{8} * octet;
      table.store(0, y, x, octet, Octet::of([&](int i) {
                    return 8 * octet + i < channels ? parameters.weight(first + i) : 0;
                  }));
    }
  };

  struct Forward {
    static constexpr KernelName name{"network", "add_positions"};
    Tensor input, table, output;

    /// Keys's cubic has the parameter -0.75 here, as in PyTorch.
    static DAMASCENE_PORTABLE float cubic(float offset) {
      const float t = fabsf(offset);
      return t <= 1 ? (1.25F * t - 2.25F) * t * t + 1 : -0.75F * (((t - 5) * t + 8) * t - 4);
    }
    DAMASCENE_PORTABLE float place_of(int pixel, int pixels) const {
      return (static_cast<float>(pixel) + 0.5F) * static_cast<float>(table.width) /
                 static_cast<float>(pixels) -
             0.5F;
    }

    DAMASCENE_PORTABLE void operator()(int image, int y, int x, int octet) const {
      const float row = place_of(y, input.height), column = place_of(x, input.width);
      const int top = static_cast<int>(floorf(row)) - 1,
                left = static_cast<int>(floorf(column)) - 1;
      Octet sum = input.load(image, y, x, octet);
      DAMASCENE_UNROLL
      for (int tap = 0; tap < 16; ++tap) {
        const int tap_y = top + tap / 4, tap_x = left + tap % 4;
        const float weight =
            cubic(row - static_cast<float>(tap_y)) * cubic(column - static_cast<float>(tap_x));
        const Octet entry = table.load_clamped(0, tap_y, tap_x, octet);
        sum = Octet::of([&](int i) { return sum[i] + weight * entry[i]; });
      }
      output.store(image, y, x, octet, sum);
    }
  };

  template <class On>
  void forward(const Call& call) const {
    Tensor table = table_for(call);
    const auto pack = [&](const Parameters& parameters, void* memory) {
      table.data = memory;
      On::for_each_octet(call.context, table, PackTable{parameters, table, call.input_channels});
    };
    table.data = const_cast<void*>(call.packed(0, table.bytes(), pack));
    On::for_each_octet(call.context, call.output, Forward{call.inputs[0], table, call.output});
  }
};

}  // namespace damascene::detail::ops
