#pragma once
#include <functional>

#include <damascene/context.hpp>

namespace damascene::detail {

int available_cores();

/// Runs `body(0)` to `body(count - 1)` on up to `threads` threads, and rethrows what one throws.
void parallel_for(int threads, Index count, const std::function<void(Index)>& body);
void parallel_for(Context& context, Index count, const std::function<void(Index)>& body);

/// Runs `body(first, end)` over [0, count) in pieces of `piece`. The pieces do not depend on the
/// number of threads, so neither do sums that are formed piece by piece.
void parallel_pieces(Context& context, Index count, Index piece,
                     const std::function<void(Index, Index)>& body);

}  // namespace damascene::detail
