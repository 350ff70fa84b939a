#include "block_algebra.hpp"
#include "core/launch.cuh"
#include "unattended.hpp"

namespace damascene::detail::cuda {
namespace {

constexpr int products_of_x = 3, products_of_w = 6;

struct BlockTeam {
  static constexpr int warps = divide_up(Jacobi::max_threads, warp_size);

  template <class Body>
  __device__ __forceinline__ void for_each(int rows, int columns, const Body& body) const {
    // A constant pitch makes the division cheap.
    constexpr int pitch = RitzSolver::max_order;
#pragma unroll 1
    for (int i = thread(); i < rows * pitch; i += warps * warp_size) {
      if (i % pitch < columns) body(i / pitch, i % pitch);
    }
    __syncthreads();
  }
  template <class Make>
  __device__ __forceinline__ auto seats(int count, const Make& make) const {
    const auto seat = thread() < count ? make(thread()) : decltype(make(0)){};
    __syncthreads();
    return seat;
  }
  template <class Seat, class Body>
  __device__ __forceinline__ void with(const Seat& seat, const Body& body) const {
    body(seat);
    __syncthreads();
  }
  static __device__ int thread() {
    return threadIdx.x;
  }
};

__global__ void __launch_bounds__(warp_size* BlockTeam::warps, 1)
    ritz_step(const __grid_constant__ RitzStep step) {
  follow_previous_kernel();
  shared_at<RitzSolver>(0)->solve(BlockTeam(), step);
}

struct StepMarks {
  explicit StepMarks(Context& context) : timeline(executor_of(context).make_timeline()) {}
  std::unique_ptr<Timeline> timeline;
};

}  // namespace

bool UnattendedSteps::suits(Context& context, Index width) {
  return width <= RitzVerdict::max_width &&
         sizeof(RitzSolver) <= limits_of(context).shared_per_block;
}

UnattendedSteps::UnattendedSteps(Context& context, const Laplacian& op, const RitzStep& sizes)
    : context_(context),
      op_(op),
      products_(context, {Index{products_of_x + products_of_w} * sizes.width * sizes.width}),
      numbers_(context, {Index{4 * sizes.width + 1} * sizes.width}),
      step_(sizes) {
  step_.of_x = products_.data();
  step_.values = numbers_.data();
  step_.coefficients = numbers_.data() + sizes.width;
}

RitzVerdict UnattendedSteps::start(BlockView x, BlockView residuals, BlockView spare) {
  op_.apply(context_, product_of(x, spare));
  queue_gram(context_, {x.shape(0), step_.width, 2, {x.data(), spare.data()}, 2, {{0, 0}, {0, 1}}},
             products_.data());
  queue_step(nullptr);
  return apply_step(x, spare, residuals);
}

void UnattendedSteps::find_residuals(BlockView x, BlockView residuals) const {
  Product product = product_of(x, residuals);
  product.shifts = step_.values;
  op_.apply(context_, product);
}

RitzVerdict UnattendedSteps::improve(BlockView x, BlockView residuals, BlockView w,
                                     BlockView spare) {
  op_.apply(context_, product_of(w, spare));
  queue_gram(context_,
             {x.shape(0),
              step_.width,
              4,
              {x.data(), w.data(), spare.data(), residuals.data()},
              products_of_x + products_of_w,
              {{0, 0}, {0, 3}, {3, 3}, {0, 1}, {0, 2}, {1, 1}, {1, 2}, {3, 2}, {2, 2}}},
             products_.data());
  queue_step(products_.data() + Index{products_of_x} * step_.width * step_.width);
  return apply_step(x, w, {});
}

void UnattendedSteps::queue_step(const double* of_w) {
  step_.of_w = of_w;
  // A photograph needs a third step, which mends what the first two leave mixed.
  step_.settled = ++steps_ < 3 ? 3e-2F : RitzStep().settled;
  step_.verdict = pinned_buffer<RitzVerdict>(context_, 1).data();
  launch_closely(context_,
                 {{eigensolver_stage, "ritz_step"},
                  {1, 1, 1},
                  {warp_size * BlockTeam::warps, 1},
                  sizeof(RitzSolver)},
                 ritz_step, step_);
}

RitzVerdict UnattendedSteps::apply_step(BlockView x, BlockView other, BlockView second_output) {
  Timeline& marks = *resource<StepMarks>(context_).timeline;
  marks.mark(0);
  combine(context_, {x.shape(0),
                     step_.width,
                     2,
                     {x.data(), other.data()},
                     second_output.empty() ? 1 : 2,
                     {x.data(), second_output.data()},
                     step_.coefficients});
  marks.wait_for(0);
  return *step_.verdict;
}

}  // namespace damascene::detail::cuda
