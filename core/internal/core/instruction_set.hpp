// This header compiles CPU code once for each instruction set, and chooses one at run time.
#pragma once
#include <string_view>

// An instance gets its instruction set to what it calls by inlining that.
#if defined(__x86_64__) && !defined(__NO_INLINE__)
#define DAMASCENE_X86_INSTANCES 1
#define DAMASCENE_AVX2 __attribute__((target("avx2,fma")))
#define DAMASCENE_AVX512 __attribute__((target("avx512f,avx512vl,avx512bw,avx512dq,fma")))
#else
#define DAMASCENE_X86_INSTANCES 0
#endif

/// Promises that no iteration of the next loop touches what another writes.
#if defined(__CUDACC__)
#define DAMASCENE_INDEPENDENT_ITERATIONS
#elif defined(__clang__)
#define DAMASCENE_INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#else
#define DAMASCENE_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

namespace damascene::detail {

enum class InstructionSet { baseline, avx2, avx512 };

/// Returns the best instruction set that both this build and this processor support.
InstructionSet best_instruction_set();
/// Returns the instruction set in use, which is the best unless DAMASCENE_CPU or
/// `limit_instruction_set` names a lesser one.
/// @throws InvalidArgument if DAMASCENE_CPU names no instruction set.
InstructionSet instruction_set();
/// Caps the instruction set, for tests. The cap is process-wide, so no stage may be running.
void limit_instruction_set(InstructionSet limit, bool allows_vnni = true);
/// Says whether the instruction set in use comes with VNNI, which adds products of integers at
/// once.
bool has_vnni();
/// @throws InvalidArgument unless `name` is "baseline", "avx2" or "avx512".
InstructionSet instruction_set_named(std::string_view name);

/// A `VectorUnit` gives the floats per vector register and the number of those registers, by which
/// kernels size their tiles.
template <int Lanes, int Registers>
struct VectorUnit {
  static constexpr int lanes = Lanes;
  static constexpr int registers = Registers;
};

#ifdef __aarch64__
using BaselineUnit = VectorUnit<4, 32>;
#else
using BaselineUnit = VectorUnit<4, 16>;
#endif

template <class Body>
__attribute__((flatten)) void run_on_baseline(const Body& body) {
  body(BaselineUnit());
}

#if DAMASCENE_X86_INSTANCES
template <class Body>
DAMASCENE_AVX2 __attribute__((flatten)) void run_on_avx2(const Body& body) {
  body(VectorUnit<8, 16>());
}

template <class Body>
DAMASCENE_AVX512 __attribute__((flatten)) void run_on_avx512(const Body& body) {
  body(VectorUnit<16, 32>());
}
#endif

/// Calls the generic `body(unit)`, compiled for the instruction set in use, but at most for `Most`.
/// All that it calls must be inlined, or it stays without the set. Clang does so in a *_cpu.cpp
/// file, and elsewhere for what is marked `DAMASCENE_PORTABLE` or `DAMASCENE_INLINED`.
template <InstructionSet Most = InstructionSet::avx512, class Body>
void vectorised(const Body& body) {
#if DAMASCENE_X86_INSTANCES
  const InstructionSet set = instruction_set();
  if constexpr (Most >= InstructionSet::avx512) {
    if (set >= InstructionSet::avx512) return run_on_avx512(body);
  }
  if (set >= InstructionSet::avx2) return run_on_avx2(body);
#endif
  run_on_baseline(body);
}

}  // namespace damascene::detail
