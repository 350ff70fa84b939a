#pragma once
#include "core/instruction_set.hpp"

namespace damascene::test {

/// Returns what `compute` gives with at most this instruction set.
template <class Compute>
auto under(detail::InstructionSet set, const Compute& compute, bool allows_vnni = true) {
  struct Restore {
    detail::InstructionSet before = detail::instruction_set();
    ~Restore() { detail::limit_instruction_set(before); }
  } const restore;
  detail::limit_instruction_set(set, allows_vnni);
  return compute();
}

}  // namespace damascene::test
