#include "core/instruction_set.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>

#if DAMASCENE_X86_INSTANCES
#include <cpuid.h>
#endif
#include <fmt/format.h>

#include <damascene/error.hpp>

namespace damascene::detail {
namespace {

std::atomic<bool> vnni_is_allowed = true;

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

void limit_instruction_set(InstructionSet limit, bool allows_vnni) {
  vnni_is_allowed = allows_vnni;
  choice() = std::min(limit, best_instruction_set());
}

bool has_vnni() {
#if DAMASCENE_X86_INSTANCES
  if (!vnni_is_allowed) return false;
  // Older compilers have no name for AVX-VNNI.
  static const bool with_avx2 = [] {
    unsigned features = 0, unused = 0;
    return __get_cpuid_count(7, 1, &features, &unused, &unused, &unused) != 0 &&
           (features & 1U << 4) != 0;
  }();
  if (instruction_set() == InstructionSet::avx512) return __builtin_cpu_supports("avx512vnni");
  if (instruction_set() == InstructionSet::avx2) return with_avx2;
#endif
  return false;
}

InstructionSet instruction_set_named(std::string_view name) {
  if (name == "baseline") return InstructionSet::baseline;
  if (name == "avx2") return InstructionSet::avx2;
  if (name == "avx512") return InstructionSet::avx512;
  throw InvalidArgument(
      fmt::format("DAMASCENE_CPU is '{}', and must be baseline, avx2 or avx512", name));
}

}  // namespace damascene::detail
