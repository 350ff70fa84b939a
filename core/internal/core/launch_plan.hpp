// Launches are planned here, without CUDA, so that tests can plan for GPUs that are not present.
#pragma once
#include <cstddef>
#include <string>

#include <damascene/view.hpp>

#include "core/portable.hpp"

namespace damascene::detail {

inline constexpr int warp_size = 32;
/// A block gets more shared memory than this only after its kernel has opted in.
inline constexpr std::size_t default_shared_limit = std::size_t{48} * 1024;

struct KernelName {
  const char* stage = "";
  const char* kernel = "";
};

struct DeviceLimits {
  std::string name;
  int architecture = 0;  ///< The value is 90 for sm_90.
  int multiprocessors = 0;
  std::size_t shared_per_block = 0;  ///< A block gets this many bytes if its kernel opts in.
  std::size_t shared_per_multiprocessor = 0;
  int threads_per_block = 1024;
  Index layered_texture_side = 32768;
  bool cooperative_launches = true;
};

struct LaunchPlan {
  KernelName name;
  Shape<3> grid{1, 1, 1};        ///< The order is x, y, z.
  Shape<2> block{1, 1};          ///< The order is x, y.
  std::size_t shared_bytes = 0;  ///< Only dynamic shared memory counts.
  bool cooperative = false;      ///< All blocks run at once, and may wait for each other.
  /// The kernel itself waits for the one before it, so from sm_90 on a CUDA graph starts it early.
  bool awaits_previous = false;

  bool needs_opt_in() const { return shared_bytes > default_shared_limit; }
};

/// Returns "stage: kernel k (grid ..., block ..., N bytes of dynamic shared memory) on GPU".
std::string describe(const LaunchPlan& plan, const DeviceLimits& limits);

/// @throws DeviceLimit if the plan does not fit. The message names the stage, the kernel, what is
/// needed and what the GPU has.
void require_fit(const LaunchPlan& plan, const DeviceLimits& limits);

/// An `ElementGrid` covers planes of elements with a 1D grid, in as many launches as it takes.
struct ElementGrid {
  static constexpr int threads = 256;

  /// Launches are kept this short because a display's watchdog ends a kernel that runs for seconds.
  static constexpr Index max_blocks = 1 << 15;

  ElementGrid(const Shape<3>& extent, int rows_per_thread);
  /// Returns the plan of the launch that starts at `first_block`.
  LaunchPlan plan(const KernelName& name) const;
  /// Moves on to the next launch, and returns whether there is one.
  bool advance() { return (first_block += max_blocks) < blocks; }

  int block_width;
  unsigned blocks_across;
  unsigned blocks_down;
  Index blocks;
  Index first_block = 0;
};

}  // namespace damascene::detail
