// This header describes any graph's sparse operator, and the polynomials in it.
#pragma once
#include "product.hpp"

namespace damascene::detail {

struct alignas(8) SparseEntry {
  std::int32_t node;
  float weight;
};

struct alignas(8) SparseRow {
  std::uint32_t first;
  std::uint32_t count;
};

struct TiledGraph;

/// A `SparseView` holds D^-1/2 W D^-1/2 in compressed sparse rows.
struct SparseView {
  SparseRow* rows;
  SparseEntry* entries;
  Index nodes;
  Index entry_count;
  const TiledGraph* tiled = nullptr;  ///< Only a grid's coarse graph on a GPU can have tiles.
  void* mail = nullptr;               ///< The tiles' mailboxes lie here.
};

/// A `Recurrence` lists steps of x' = a A x + b x + c x_before + d source, which alternate between
/// two blocks. Chebyshev filters and solvers both have this form. The steps are short, so a back
/// end runs many in one call.
struct Recurrence {
  static constexpr int max_steps = 128;
  struct Factors {
    float a, x, before, source;
  };

  float* blocks[2];  ///< The blocks start as x and x_before. Step s writes to block (s + 1) % 2.
  const float* source;
  int width;
  int steps;
  Factors factors[max_steps];

  DAMASCENE_PORTABLE Product product(int step) const {
    const Factors& now = factors[step];
    float* out = blocks[(step + 1) % 2];
    return {blocks[step % 2],
            out,
            width,
            now.a,
            now.x,
            nullptr,
            {{now.before, now.before != 0 ? out : nullptr}, {now.source, source}}};
  }
};

namespace cpu {
void run_recurrence(Context& context, const SparseView& matrix, const Recurrence& recurrence);
}
namespace cuda {
void run_recurrence(Context& context, const SparseView& matrix, const Recurrence& recurrence);
/// Returns false, and does nothing, if the matrix has no tiles or they do not serve.
bool run_in_tiles(Context& context, const SparseView& matrix, const Recurrence& recurrence);
}  // namespace cuda

}  // namespace damascene::detail
