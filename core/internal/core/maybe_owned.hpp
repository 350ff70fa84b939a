#pragma once
#include <damascene/array.hpp>

namespace damascene::detail {

/// A `MaybeOwned` is a view that may own its memory.
template <std::size_t Rank>
struct MaybeOwned : View<const float, Rank> {
  MaybeOwned(View<const float, Rank> view) : View<const float, Rank>(view) {}
  MaybeOwned(Array<float, Rank> array) : View<const float, Rank>(array), owner(std::move(array)) {}

  Array<float, Rank> owner;
};

}  // namespace damascene::detail
