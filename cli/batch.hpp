// A batch runs the detector on many files, and overlaps their decoding, detection and encoding.
#pragma once
#include <functional>
#include <future>

#include "detection.hpp"
#include "shared_options.hpp"

namespace damascene::cli {

struct SegmentArguments;

struct OpenPool {
  std::unique_ptr<DetectorPool> detectors;
  std::size_t gpus;  ///< The CPU counts as one.
};
/// An `EarlyPool` is being opened on another thread, unless it is empty.
using EarlyPool = std::shared_future<OpenPool>;

struct Batch {
  /// Finds each job's edge map and mask.
  Batch(std::vector<Job> given_jobs, const SharedOptions& shared);

  std::vector<Job> jobs;
  std::vector<MapOutput> outputs;
  bool needs_hierarchy = false;
  bool needs_stored_bands = false;
  /// If `write` is set, it is called after each detection, on any thread. Its files go to the job's
  /// result, which is published once all pages are done.
  std::function<void(Detection&)> write;
  bool is_timed = false;
  const SegmentArguments* segmenting = nullptr;  ///< `write` makes these regions.
  EarlyPool early_pool;
};

/// Returns the batch of the jobs that `list_jobs` finds. If they are many, the devices open while
/// the run is being planned. The options must outlive the batch.
Batch batch_of(const FileArguments& arguments, const DetectorOptions& options,
               const SharedOptions& shared, OutputFolder& folder, bool is_timed = false);

/// `result.get()` throws what reading, detecting or writing threw. No device is opened until a file
/// has been read, unless the first file is large or the batch has an early pool.
using FinishImage = std::function<void(const Job& job, std::future<Detection>& result)>;

/// Calls `finish` for each job, in order and on the caller's thread. If it throws, the run stops.
void detect_batch(const Batch& batch, const DetectorOptions& options, const SharedOptions& shared,
                  const FinishImage& finish);

/// Runs the batch, reports each image that fails without stopping, and returns the exit status. A
/// `DeviceError` does stop it.
int detect_each(const Batch& batch, const DetectorOptions& options, const SharedOptions& shared,
                const std::function<void(const Detection&)>& on_result);

}  // namespace damascene::cli
