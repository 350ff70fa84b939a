// These loops run on the CPU's threads. A thread starts on the same range of every loop, which
// keeps its data in cache from one loop to the next, and then steals work from the others.
#pragma once
#include <cstddef>
#include <functional>

#include <damascene/context.hpp>

namespace damascene::detail {

/// Counts the cores that this process may run on.
int available_cores();
/// Returns `threads`, or the number of cores where that is 0.
int threads_or_cores(int threads);

/// Runs `body(0)` to `body(count - 1)` on up to `threads` threads, and rethrows what one throws. No
/// further call then begins.
void parallel_for(int threads, Index count, const std::function<void(Index)>& body);
void parallel_for(Context& context, Index count, const std::function<void(Index)>& body);

/// Runs `body(index, scratch)`, with `bytes` of memory that are the thread's own, aligned to 64.
void parallel_with_scratch(Context& context, Index count, std::size_t bytes,
                           const std::function<void(Index, void*)>& body);

/// Returns the memory that `parallel_with_scratch` takes for all its threads together.
Index scratch_bytes(const Context& context, Index count, std::size_t bytes);

/// Runs `body(first, end)` over [0, count) in pieces of `piece`. The pieces do not depend on the
/// number of threads, so neither do sums that are formed piece by piece.
void parallel_pieces(Context& context, Index count, Index piece,
                     const std::function<void(Index, Index)>& body);

/// Works like `parallel_pieces`, but runs `body(step, first, end)` for one step after the other. It
/// costs less than a loop per step, and waits only for threads that are in the middle of a piece.
void parallel_steps(Context& context, int steps, Index count, Index piece,
                    const std::function<void(int, Index, Index)>& body);

}  // namespace damascene::detail
