#include "core/parallel.hpp"

#include <exception>

#include <omp.h>

#include "core/context_state.hpp"

namespace damascene::detail {

int available_cores() {
  return omp_get_max_threads();
}

void parallel_for(int threads, Index count, const std::function<void(Index)>& body) {
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic) num_threads(threads) if (count > 1)
  for (Index index = 0; index < count; ++index) {
    try {
      body(index);
    } catch (...) {
#pragma omp critical(damascene_failure)
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void parallel_for(Context& context, Index count, const std::function<void(Index)>& body) {
  parallel_for(context.state().threads, count, body);
}

void parallel_pieces(Context& context, Index count, Index piece,
                     const std::function<void(Index, Index)>& body) {
  parallel_for(context, divide_up(count, piece),
               [&](Index index) { body(index * piece, smaller((index + 1) * piece, count)); });
}

}  // namespace damascene::detail
