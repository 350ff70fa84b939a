#pragma once
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

namespace damascene::detail {

class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count = 0) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  std::int32_t size() const { return static_cast<std::int32_t>(parents_.size()); }
  std::int32_t add() { return parents_.emplace_back(size()); }

  std::int32_t root_of(std::int32_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  /// Merges the sets of `a` and `b`. A set's root is always its least member.
  void join(std::int32_t a, std::int32_t b) {
    a = root_of(a);
    b = root_of(b);
    parents_[std::max(a, b)] = std::min(a, b);
  }

  /// Returns each member's set. The sets are numbered from 0 in the order of their least members.
  std::vector<std::int32_t> numbered() const {
    std::vector<std::int32_t> numbers(parents_.size());
    std::int32_t sets = 0;
    for (std::int32_t member = 0; member < size(); ++member)
      numbers[member] = parents_[member] == member ? sets++ : numbers[parents_[member]];
    return numbers;
  }

 private:
  std::vector<std::int32_t> parents_;
};

}  // namespace damascene::detail
