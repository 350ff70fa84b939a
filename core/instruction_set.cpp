#include "core/instruction_set.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include <fmt/format.h>

#include <damascene/error.hpp>

namespace damascene::detail {
namespace {

InstructionSet initial_choice() {
  const char* limit = std::getenv("DAMASCENE_CPU");
  if (limit == nullptr || *limit == 0) return best_instruction_set();
  return std::min(instruction_set_named(limit), best_instruction_set());
}

std::atomic<InstructionSet>& choice() {
  static std::atomic<InstructionSet> chosen = initial_choice();
  return chosen;
}

}  // namespace

InstructionSet best_instruction_set() {
#if DAMASCENE_X86_INSTANCES
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
    return avx512 ? InstructionSet::avx512 : InstructionSet::avx2;
  }
#endif
  return InstructionSet::baseline;
}

InstructionSet instruction_set() {
  return choice().load(std::memory_order_relaxed);
}

void limit_instruction_set(InstructionSet limit) {
  choice() = std::min(limit, best_instruction_set());
}

InstructionSet instruction_set_named(std::string_view name) {
  if (name == "baseline") return InstructionSet::baseline;
  if (name == "avx2") return InstructionSet::avx2;
  if (name == "avx512") return InstructionSet::avx512;
  throw InvalidArgument(
      fmt::format("DAMASCENE_CPU is '{}', and must be baseline, avx2 or avx512", name));
}

}  // namespace damascene::detail
