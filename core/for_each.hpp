// Runs one functor per element on either back end, so that simple kernels are written once.
//
// A functor has a `static constexpr KernelName name` and a portable `operator()(plane, y, x)`.
// Some .cu file of its room instantiates it with a macro from for_each.cuh.
#pragma once
#include <atomic>
#include <cstdint>

#include "core/context_state.hpp"
#include "core/parallel.hpp"

namespace damascene::detail {

namespace cuda {

template <class Op>
void for_each(Context& context, const Shape<3>& extent, const Op& op);
template <class Op>
void raise_maxima(Context& context, const Shape<3>& extent, const Op& op, std::uint64_t* maxima);

}  // namespace cuda

namespace cpu {

/// Calls `visit(plane, y)` for each row, in pieces that are worth a thread's while.
template <class Visit>
void for_each_row(Context& context, const Shape<3>& extent, const Visit& visit) {
  constexpr Index piece_elements = 4096;
  parallel_pieces(context, extent[0] * extent[1], divide_up(piece_elements, extent[2]),
                  [&](Index first, Index end) {
                    Index plane = first / extent[1];
                    Index y = first % extent[1];
                    for (Index row = first; row < end; ++row) {
                      visit(plane, y);
                      if (++y == extent[1]) {
                        y = 0;
                        ++plane;
                      }
                    }
                  });
}

/// `op` comes by value, so the compiler knows that the stores leave it alone.
template <class Op>
__attribute__((flatten)) void run_row(const Op op, Index plane, Index y, Index width) {
  for (Index x = 0; x < width; ++x) op(plane, y, x);
}

template <class Op>
void for_each(Context& context, const Shape<3>& extent, const Op& op) {
  for_each_row(context, extent, [&](Index plane, Index y) { run_row(op, plane, y, extent[2]); });
}

template <class Op>
void raise_maxima(Context& context, const Shape<3>& extent, const Op& op, std::uint64_t* maxima) {
  for_each_row(context, extent, [&](Index plane, Index y) {
    std::uint64_t best = 0;
    for (Index x = 0; x < extent[2]; ++x) best = larger<std::uint64_t>(best, op(plane, y, x));
    std::atomic_ref shared(maxima[plane]);
    std::uint64_t seen = shared.load(std::memory_order_relaxed);
    while (seen < best && !shared.compare_exchange_weak(seen, best, std::memory_order_relaxed)) {
    }
  });
}

}  // namespace cpu

template <class Op>
void for_each(Context& context, const Shape<3>& extent, const Op& op) {
  if (extent[0] * extent[1] * extent[2] > 0) DAMASCENE_DISPATCH(for_each, context, extent, op);
}

template <class Op>
void for_each_pixel(Context& context, const Shape<2>& extent, const Op& op) {
  for_each(context, {1, extent[0], extent[1]}, op);
}

/// The largest key that `op` returns on each plane, in the context's memory.
template <class Op>
Array<std::uint64_t, 1> plane_maxima(Context& context, const Shape<3>& extent, const Op& op) {
  auto maxima = zeros<std::uint64_t, 1>(context, {extent[0]});
  DAMASCENE_DISPATCH(raise_maxima, context, extent, op, maxima.data());
  return maxima;
}

}  // namespace damascene::detail
