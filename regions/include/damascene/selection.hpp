// A box and a few clicks select an object from a hierarchy. The row, y, always comes first.
#pragma once
#include <cstdint>
#include <optional>
#include <vector>

#include <damascene/error.hpp>
#include <damascene/regions.hpp>

namespace damascene {

/// A `Click` names a pixel by its row and then its column.
struct Click {
  Index y = 0;
  Index x = 0;
};

/// A `Box` holds the rows from `top` and the columns from `left`. Its other two sides are
/// exclusive.
struct Box {
  Index top = 0;
  Index left = 0;
  Index bottom = 0;
  Index right = 0;

  bool operator==(const Box&) const = default;
};

/// A `Prompt` says which object is meant. Any part may be missing, and the clicks have no order.
struct Prompt {
  /// The box should fit the object closely. It may overhang the image, and grows to hold `inside`.
  std::optional<Box> box;
  std::vector<Click> inside;   ///< These pixels belong to the object.
  std::vector<Click> outside;  ///< These do not, even if they are also among `inside`.
};

/// Writes 1 for the object and 0 for the rest into `mask` [y][x].
/// Without a box or a click inside, there is none. Masked pixels are never selected, and
/// clicks on them do not count.
/// @throws InvalidArgument if a click or the whole box lies outside the image.
void select_object(const Hierarchy& hierarchy, const Prompt& prompt, View<std::uint8_t, 2> mask);

}  // namespace damascene
