// `for_each` calls a functor per element on either back end, so simple kernels are written once.
//
// A functor has a `static constexpr KernelName name` and a portable `operator()(plane, y, x)`. A
// .cu file in its module must instantiate it with a macro from for_each.cuh.
#pragma once
#include <array>
#include <cstdint>

#include "core/context_state.hpp"
#include "core/instruction_set.hpp"
#include "core/parallel.hpp"

namespace damascene::detail {

/// An operation of `raise_maxima` returns a key, or an array of keys that each have a maximum.
template <std::size_t Count>
using Keys = std::array<std::uint64_t, Count>;
DAMASCENE_PORTABLE Keys<1> as_keys(std::uint64_t key) {
  return {key};
}
template <std::size_t Count>
DAMASCENE_PORTABLE Keys<Count> as_keys(const Keys<Count>& keys) {
  return keys;
}
template <class Op>
inline constexpr int key_count = std::tuple_size_v<decltype(as_keys(std::declval<Op>()(0, 0, 0)))>;

namespace cuda {

template <class Op>
void for_each(Context& context, const Shape<3>& extent, const Op& op);
template <class Op>
void raise_maxima(Context& context, const Shape<3>& extent, const Op& op, std::uint64_t* maxima);

}  // namespace cuda

namespace cpu {

/// Calls `visit(op, plane, y, first_x, end_x)` for runs of elements that cover the extent.
template <class Op, class Visit>
void for_each_run(Context& context, const Shape<3>& extent, const Op& op, const Visit& visit) {
  // An element may be much work, so even a small extent makes many pieces.
  constexpr Index max_pieces = 512;
  constexpr Index min_piece = 128;
  const Index count = extent[0] * extent[1] * extent[2];
  const Index piece = round_up(divide_up(max(count, 1), max_pieces), min_piece);
  parallel_pieces(context, count, piece, [&](Index first, Index end) {
    vectorised<InstructionSet::avx2>([&](auto /*unit*/) {
      const Op own = op;  // The compiler knows that no store can alias a local copy.
      const auto [planes, height, width] = extent;
      Index plane = first / width / height;
      Index y = first / width % height;
      for (Index x = first % width, left = end - first; left > 0; x = 0) {
        const Index length = min(width - x, left);
        visit(own, plane, y, x, x + length);
        left -= length;
        if (++y == height) {
          y = 0;
          ++plane;
        }
      }
    });
  });
}

template <class Op>
void for_each(Context& context, const Shape<3>& extent, const Op& op) {
  for_each_run(context, extent, op,
               [](const Op& own, Index plane, Index y, Index x, Index end) DAMASCENE_INLINED {
                 DAMASCENE_INDEPENDENT_ITERATIONS
                 for (; x < end; ++x) own(plane, y, x);
               });
}

template <class Op>
void raise_maxima(Context& context, const Shape<3>& extent, const Op& op, std::uint64_t* maxima) {
  for_each_run(context, extent, op,
               [=](const Op& own, Index plane, Index y, Index x, Index end) DAMASCENE_INLINED {
                 constexpr int count = key_count<Op>;
                 Keys<count> best{};
                 DAMASCENE_INDEPENDENT_ITERATIONS
                 for (; x < end; ++x) {
                   const Keys<count> keys = as_keys(own(plane, y, x));
                   for (int i = 0; i < count; ++i) best[i] = max(best[i], keys[i]);
                 }
                 for (int i = 0; i < count; ++i) atomic_max(maxima[plane * count + i], best[i]);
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

/// Returns the largest of each key that `op` returns, as [plane][key] in the context's memory.
template <class Op>
Array<std::uint64_t, 1> plane_maxima(Context& context, const Shape<3>& extent, const Op& op) {
  auto maxima = zeros<std::uint64_t, 1>(context, {extent[0] * key_count<Op>});
  DAMASCENE_DISPATCH(raise_maxima, context, extent, op, maxima.data());
  return maxima;
}

}  // namespace damascene::detail
