// These functors fill blocks, and read the eigenvectors out of them.
#pragma once
#include "core/for_each.hpp"
#include "core/launch_plan.hpp"
#include "product.hpp"

namespace damascene::detail {

/// `FillColumns` fills the columns from `first_column` on with noise or, where there are no more
/// nodes than columns, with a basis of the whole space.
struct FillColumns {
  static constexpr KernelName name{"eigensolver", "fill_columns"};
  BlockView block;
  Index first_column;
  std::uint64_t seed;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index node, Index column) const {
    if (column < first_column) return;
    const float unit = node == column ? 1.0F : 0.0F;
    block(node, column) = block.shape(0) <= block.shape(1)
                              ? unit
                              : random_unit(seed, node * block.shape(1) + column) - 0.5F;
  }
};

/// `ExtractVectors` writes v = D^-1/2 z, for as many pairs at once as lie together in memory. For
/// each it returns a key that sorts by magnitude, and whose lowest bit is set for a positive entry.
struct ExtractVectors {
  static constexpr KernelName name{"eigensolver", "extract_vectors"};
  BlockView block;
  View<const float, 2> root_degrees;
  View<float, 3> vectors;

  DAMASCENE_PORTABLE Keys<block_step> operator()(Index group, Index y, Index x) const {
    struct alignas(16) Together {
      float entries[block_step];
    };
    const Together own =
        *reinterpret_cast<const Together*>(&block(y * vectors.shape(2) + x, group * block_step));
    const float root_degree = root_degrees(y, x);
    Keys<block_step> keys{};
    DAMASCENE_UNROLL
    for (int i = 0; i < block_step; ++i) {
      if (group * block_step + i >= vectors.shape(0)) break;
      const float value = own.entries[i] / root_degree;
      vectors(group * block_step + i, y, x) = value;
      keys[i] = std::uint64_t{sort_key(fabsf(value))} << 1 | (value > 0 ? 1 : 0);
    }
    return keys;
  }
};

struct FixSigns {
  static constexpr KernelName name{"eigensolver", "fix_signs"};
  const std::uint64_t* largest_entries;
  View<float, 3> vectors;

  DAMASCENE_PORTABLE void operator()(Index pair, Index y, Index x) const {
    if ((largest_entries[pair] & 1) == 0) vectors(pair, y, x) = -vectors(pair, y, x);
  }
};

}  // namespace damascene::detail
