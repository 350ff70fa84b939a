// This kernel runs a convolution on sm_90's warpgroups, with its bias, its residual and its ReLU.
#pragma once
#include "core/launch.cuh"
#include "network/ops/convolution.hpp"
#include "pipeline.cuh"
#include "strips.hpp"
#include "warpgroup.cuh"

namespace damascene::detail::cuda {

struct StripArguments {
  SlotLine line;
  StripLayout layout;
  Tensor input, output, residual;
  /// The weights lie as [input / 16][column / 8][tap][input / 8 % 2][column % 8][input % 8], with
  /// the taps in column order. A deep stage's groups take the place of taps.
  const uint4* weights;
  const float* biases;
  bool upsamples, relu;
  int groups;     ///< The input has this many times the channels of a stage.
  Divisor parts;  ///< A run of slots is this many tiles, each with other outputs.
  int tiles;
  int taps_at[9];
};

/// Returns the output that a product's column makes. In this order, a lane ends with whole octets.
constexpr int output_of_column(int column) {
  return column / 32 * 32 + column % 8 / 2 * 8 + column % 32 / 8 * 2 + column % 2;
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

__device__ inline uint4* inputs_of(const StripLayout& layout, const StageRing& ring) {
  return shared_at<uint4>(0) + layout.stages_at() + ring.stage * layout.stage();
}

__device__ inline uint4* weights_of(const StripLayout& layout, const StageRing& ring, int group) {
  return shared_at<uint4>(0) + StripLayout::weights_at +
         (layout.kept_groups > 0 ? group : ring.stage) * layout.group_weights();
}

class StripLoader {
 public:
  __device__ explicit StripLoader(const StripArguments& arguments)
      : args_(arguments), layout_(arguments.layout) {}

  template <int Stride>
  __device__ void run() {
    // The weights do not depend on the kernel before, so the first ones load while that one ends.
    const int early = min(layout_.stages, args_.groups);
    for (int group = 0; group < early; ++group) load_weights({group}, blockIdx.x, group);
    await_previous_kernel();
    StageRing ring;
    for (unsigned tile = blockIdx.x; tile < args_.tiles; tile += gridDim.x) {
      locate<Stride>(args_.parts.divide(tile) * layout_.tile());
      for (int group = 0; group < args_.groups; ++group, ring.advance(layout_.stages)) {
        ring.emptied().await(ring.parity ^ 1);
        if (tile == blockIdx.x ? group >= early : layout_.kept_groups == 0)
          load_weights(ring, tile, group);
        for (int part = 0; part < layout_.depth; ++part)
          load_inputs<Stride>(inputs_of(layout_, ring) + 2 * part * layout_.plane(),
                              group * layout_.depth + part);
        ring.filled().arrive_with_copies();
      }
    }
    commit_copies();
    await_copies(0);
  }

 private:
  static constexpr int loads = StripLayout::loads_per_thread;

  /// With a stride, two neighbouring threads take the two columns of one slot.
  template <int Stride>
  __device__ static int slot_of(int load) {
    return (load * StripLayout::warpgroup + threadIdx.x) / Stride;
  }

  /// Finds this thread's pixels of a tile, which are the same for all groups.
  template <int Stride>
  __device__ void locate(int first_slot) {
    const Tensor& input = args_.input;
    rows_that_exist_ = 0;
    DAMASCENE_UNROLL
    for (int load = 0; load < loads; ++load) {
      if (load * StripLayout::warpgroup / Stride >= layout_.plane()) break;
      const int slot = first_slot - layout_.reach() + slot_of<Stride>(load);
      const SlotLine::Pixel at = args_.line.pixel_of(max(slot, 0));
      const int y = at.y * Stride, x = (at.x - layout_.kernel / 2) * Stride + threadIdx.x % Stride;
      const bool exists =
          slot >= 0 && at.image < input.images && y < input.height && x >= 0 && x < input.width;
      pixels_[load] = exists ? (at.image * input.octets() * input.height + y) * input.width + x : 0;
      if (exists) rows_that_exist_ |= (y + 1 < input.height ? 3 : 1) << 2 * load;
    }
  }

  template <int Stride>
  __device__ void load_inputs(uint4* stage, int group) const {
    const Tensor& input = args_.input;
    const int pixels = input.height * input.width, plane = layout_.plane();
    const uint4* first = static_cast<const uint4*>(input.data) + 2 * group * pixels;
    DAMASCENE_UNROLL
    for (int load = 0; load < loads; ++load) {
      if (slot_of<Stride>(load) >= plane) break;
      DAMASCENE_UNROLL
      for (int row = 0; row < Stride; ++row) {
        const bool exists = (rows_that_exist_ >> (2 * load + row) & 1) != 0;
        const uint4* pixel = first + (pixels_[load] + (exists ? row * input.width : 0));
        uint4* slot = stage + 2 * plane * (2 * row + threadIdx.x % Stride) + slot_of<Stride>(load);
        const auto copy = Stride == 1 ? start_copy : start_cached_copy;
        copy(slot, pixel, exists);
        copy(slot + plane, pixel + pixels, exists);
      }
    }
  }

  __device__ void load_weights(const StageRing& ring, unsigned tile, int group) const {
    if (threadIdx.x != 0) return;
    const int parts = args_.parts.value, part = tile - args_.parts.divide(tile) * parts;
    ring.filled().start_bulk_copy(weights_of(layout_, ring, group),
                                  args_.weights + (group * parts + part) * layout_.group_weights(),
                                  16 * layout_.group_weights());
  }

  const StripArguments& args_;
  const StripLayout& layout_;
  unsigned pixels_[loads];
  unsigned rows_that_exist_;
};

template <int Outputs, int Products>
class StripMultiplier {
 public:
  __device__ explicit StripMultiplier(const StripArguments& arguments)
      : args_(arguments),
        layout_(arguments.layout),
        // The shuffle tells the compiler that the whole warp has one value.
        first_row_(__shfl_sync(full_warp, threadIdx.y - 1, 0) * Products *
                   StripLayout::product_rows) {}

  __device__ void run() {
    for (unsigned tile = blockIdx.x; tile < args_.tiles; tile += gridDim.x) {
      const unsigned run = args_.parts.divide(tile);
      const int first_octet = (tile - run * args_.parts.value) * (Outputs / 8) + threadIdx.x % 4;
      load_biases(first_octet);
      if (tile == blockIdx.x) await_previous_kernel();
      multiply();
      finish(run * layout_.tile() + first_row_ + threadIdx.x / warp_size * 16 +
                 threadIdx.x % warp_size / 4,
             first_octet);
    }
  }

 private:
  /// A lane has this many octets of each of its pixels, which lie four octets apart.
  static constexpr int octets = Outputs / StripLayout::output_step;
  using Pixels = SlotLine::Pixel[2 * Products];

  __device__ float& sum(int pixel, int octet, int channel) {
    return sums_[pixel / 2][16 * octet + channel / 2 * 4 + pixel % 2 * 2 + channel % 2];
  }

  __device__ void load_biases(int first_octet) {
    DAMASCENE_UNROLL
    for (int i = 0; i < 2 * octets; ++i) {
      const float4 four = __ldg(reinterpret_cast<const float4*>(args_.biases) +
                                2 * (first_octet + i / 2 * 4) + i % 2);
      const float biases[] = {four.x, four.y, four.z, four.w};
      DAMASCENE_UNROLL
      for (int j = 0; j < 8 * Products; ++j) sum(j / 4, i / 2, i % 2 * 4 + j % 4) = biases[j % 4];
    }
  }

  /// A stage is given back while the next one's products run.
  __device__ void multiply() {
    const auto give_back = [](const StageRing& done) {
      if (threadIdx.x % warp_size == 0) done.emptied().arrive();
    };
    StageRing before;
    DAMASCENE_UNROLL
    for (auto& sums : sums_) pin(sums);
    for (int group = 0; group < args_.groups; ++group) {
      ring_.filled().await(ring_.parity);
      share_with_engines();
      if (layout_.kernel == 3) {
        start_products<9>(group);
      } else {
        layout_.depth == 1 ? start_products<1>(group) : start_products<StripLayout::deep>(group);
      }
      if (group > 0) give_back(before);
      before = ring_;
      ring_.advance(layout_.stages);
    }
    await_products<0>();
    DAMASCENE_UNROLL
    for (auto& sums : sums_) pin(sums);
    give_back(before);
  }

  template <int Taps>
  __device__ void start_products(int group) {
    const std::uint64_t inputs =
        tile_at(inputs_of(layout_, ring_) + first_row_, layout_.plane(), 8);
    const std::uint64_t weights = tile_at(weights_of(layout_, ring_, group), 8, 16 * Taps);
    begin_products();
    DAMASCENE_UNROLL
    for (int i = 0; i < Taps * Products; ++i) {
      const int tap = i / Products, product = i % Products;
      start_product(
          inputs + static_cast<unsigned>(args_.taps_at[tap] + product * StripLayout::product_rows),
          weights + 16 * tap, sums_[product]);
    }
    commit_products();
    await_products<1>();
  }

  __device__ Octet octet_of(int pixel, int octet) {
    return Octet::of([&](int channel) { return sum(pixel, octet, channel); });
  }

  /// The plan keeps tensors small enough for 32 bits.
  __device__ static uint4& piece_of(const Tensor& tensor, int image, int y, int x, int octet) {
    const unsigned pixels = tensor.height * tensor.width;
    return static_cast<uint4*>(tensor.data)[image * (tensor.channels >> 3) * pixels +
                                            y * tensor.width + x + octet * pixels];
  }

  /// Slots that are no pixel read the nearest one, so that all loads can be under way at once.
  template <bool Upsamples>
  __device__ void add_residual(const Pixels& pixels, int first_octet) {
    const Tensor &output = args_.output, &residual = args_.residual;
    DAMASCENE_UNROLL
    for (int i = 0; i < 2 * Products * octets; ++i) {
      const SlotLine::Pixel& pixel = pixels[i / octets];
      const int y = min(pixel.y, output.height - 1), x = min(pixel.x, output.width - 1);
      const auto at = [&](int row, int column) {
        return Octet::of_halves(piece_of(residual, min(pixel.image, output.images - 1), row, column,
                                         min(first_octet + i % octets * 4, output.octets() - 1)));
      };
      Octet total = octet_of(i / octets, i % octets);
      if constexpr (Upsamples) {
        const int row = ops::nearer_cell(y, residual.height);
        const int column = ops::nearer_cell(x, residual.width);
        const Octet a = at(y / 2, x / 2), b = at(y / 2, column), c = at(row, x / 2),
                    d = at(row, column);
        total =
            Octet::of([&](int j) { return ops::plus_upsampled(total[j], a[j], b[j], c[j], d[j]); });
      } else {
        total = total + at(y, x);
      }
      DAMASCENE_UNROLL
      for (int channel = 0; channel < 8; ++channel)
        sum(i / octets, i % octets, channel) = total[channel];
    }
  }

  __device__ void write(const Pixels& pixels, int first_octet) {
    const Tensor& output = args_.output;
    DAMASCENE_UNROLL
    for (int i = 0; i < 2 * Products * octets; ++i) {
      const auto [image, y, x, column] = pixels[i / octets];
      const int octet = first_octet + i % octets * 4;
      const uint4 piece = rounded_piece(octet_of(i / octets, i % octets), args_.relu);
      if (image < output.images && y < output.height && x < output.width &&
          column < args_.line.columns && octet < output.octets())
        piece_of(output, image, y, x, octet) = piece;
    }
  }

  __device__ void finish(unsigned first_slot, int first_octet) {
    Pixels pixels;
    DAMASCENE_UNROLL
    for (int i = 0; i < 2 * Products; ++i)
      pixels[i] = args_.line.pixel_of(first_slot + i / 2 * StripLayout::product_rows + i % 2 * 8);
    if (StripLayout::can_upsample(Outputs, Products) && args_.upsamples) {
      add_residual<true>(pixels, first_octet);
    } else if (args_.residual.data != nullptr) {
      add_residual<false>(pixels, first_octet);
    }
    write(pixels, first_octet);
  }

  const StripArguments& args_;
  const StripLayout& layout_;
  int first_row_;
  StageRing ring_;
  float sums_[Products][Outputs / 2];
};

template <int Outputs, int Products>
__global__ void __launch_bounds__(3 * StripLayout::warpgroup,
                                  StripLayout::blocks_in_registers(Outputs, Products))
    strip_kernel(const __grid_constant__ StripArguments arguments) {
  if (threadIdx.y == 0 && threadIdx.x < arguments.layout.stages) {
    const StageRing ring{static_cast<int>(threadIdx.x)};
    ring.filled().initialise(StripLayout::warpgroup);
    ring.emptied().initialise(4 * arguments.layout.multipliers);
    share_with_engines();
  }
  __syncthreads();
  if (threadIdx.y == 0) {
    StripLoader loader(arguments);
    arguments.layout.stride == 1 ? loader.run<1>() : loader.run<2>();
  } else {
    StripMultiplier<Outputs, Products>(arguments).run();
  }
}

#else

template <int Outputs, int Products>
__global__ void strip_kernel(const __grid_constant__ StripArguments) {}

#endif

using StripKernel = void (*)(StripArguments);

template <std::size_t Row = 0>
StripKernel strip_kernel_for(const StripLayout& layout) {
  constexpr int outputs = strip_tiles[Row][0], products = strip_tiles[Row][1];
  if constexpr (Row + 1 < strip_tiles.size()) {
    if (layout.outputs != outputs || layout.products != products)
      return strip_kernel_for<Row + 1>(layout);
  }
  return strip_kernel<outputs, products>;
}

}  // namespace damascene::detail::cuda
