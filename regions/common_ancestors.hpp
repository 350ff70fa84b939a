#pragma once
#include <damascene/regions.hpp>

namespace damascene::detail {

struct AncestorLink {
  std::int32_t leaf = 0;
  std::int32_t node = INT32_MAX;
};

/// `AncestorLinks` follows the links of `CommonAncestors`, in either memory.
struct AncestorLinks {
  const AncestorLink* links;

  /// Returns the lowest common ancestor of two leaves.
  constexpr std::int32_t operator()(std::int32_t a, std::int32_t b) const {
    std::int32_t node = a;
    while (a != b) {
      const bool a_is_earlier = links[a].node < links[b].node;
      const AncestorLink link = links[a_is_earlier ? a : b];
      b = a_is_earlier ? b : a;
      a = link.leaf;
      node = link.node;
    }
    return node;
  }
};

/// `CommonAncestors` finds where two leaves meet in logarithmic time, however deep the tree is. It
/// replays the merges as unions by size, in which each link remembers the node that made it.
class CommonAncestors {
 public:
  explicit CommonAncestors(const std::vector<std::int32_t>& parents)
      : links_((parents.size() + 1) / 2) {
    struct Set {
      std::int32_t root = 0;
      std::int32_t size = 0;
    };
    std::vector<Set> sets(parents.size());
    for (std::int32_t leaf = 0; leaf < std::ssize(links_); ++leaf) sets[leaf] = {leaf, 1};
    for (std::size_t node = 0; node + 1 < parents.size(); ++node) {
      Set lesser = sets[node];
      Set& joint = sets[parents[node]];
      if (lesser.size > joint.size) std::swap(lesser, joint);
      if (lesser.size > 0) links_[lesser.root] = {joint.root, parents[node]};
      joint.size += lesser.size;
    }
  }

  std::int32_t operator()(std::int32_t a, std::int32_t b) const {
    return AncestorLinks{links_.data()}(a, b);
  }
  View<const AncestorLink, 1> links() const { return {links_.data(), {std::ssize(links_)}}; }

 private:
  std::vector<AncestorLink> links_;
};

}  // namespace damascene::detail
