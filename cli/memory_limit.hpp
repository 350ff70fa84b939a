#pragma once
#include <atomic>

#include "batch.hpp"
#include "detector/driver.hpp"

namespace damascene::cli {

/// On the CPU, `--memory` limits the whole process. A `MemoryLimit` adds up what an image takes
/// while it is read, detected and written, refuses it if that is too much, and gives the detector
/// the rest as its budget. Without `--memory`, or on a GPU, it does nothing.
class MemoryLimit {
 public:
  /// The arguments must outlive it.
  MemoryLimit(const Batch& batch, const DetectorOptions& options, const SharedOptions& shared);

  /// Takes the back end that has been opened. If this returns true, the images must go strictly
  /// one at a time.
  bool applies_to(Backend backend);

  /// Judges the job by its header, before it is read in this way.
  /// @throws OutOfMemory with the size that it needs.
  void admit(const Job& job, const RasterOptions& reading, detail::Form form);

  /// Calls `run` with the `usual` pool, and returns its future. If the limit applies, it takes a
  /// pool that has the right budget instead, waits, and then makes room for the writing.
  /// @throws OutOfMemory with a greater size, if the contours or regions are unusually dense.
  std::future<PoolReport> submit(const Detection& detection, DetectorPool& usual,
                                 const std::function<std::future<PoolReport>(DetectorPool&)>& run);

 private:
  /// A `Need` has the parts of one image's memory, beside `own_bytes_`.
  struct Need {
    detail::ReadingBytes reading;
    std::size_t beside_stages = 0;  ///< The photo and the maps are held from start to end.
    detail::Driver::Need stages;
  };

  Need need_of(const Job& job, const RasterOptions& reading, detail::Form form) const;
  std::size_t writing_bytes(const Hierarchy* hierarchy) const;
  /// Returns the process's peak, if the stages take this much.
  std::size_t peak(std::size_t stages, const Hierarchy* hierarchy = nullptr) const;
  [[noreturn]] void refuse(std::size_t needed, std::string_view because) const;
  /// Closes the pool, unless this much more fits beside all that is resident.
  void make_room(std::size_t bytes);

  const Batch& batch_;
  const DetectorOptions& options_;
  const SharedOptions& shared_;
  std::atomic<bool> may_apply_;
  std::size_t own_bytes_ = 0;  ///< The process takes this much whatever the image.
  Need need_;                  ///< This is for the image that was admitted last.
  std::optional<DetectorPool> pool_;
  std::size_t budget_ = 0;
};

}  // namespace damascene::cli
