#pragma once
#include <future>

#include <damascene/detector.hpp>

namespace damascene {

struct PoolOptions {
  Backend backend = Backend::automatic;
  /// These are the CUDA cards' numbers, such as `usable_devices()` gives. Without any, the pool
  /// takes the card with the most free memory.
  std::vector<int> devices;
  int threads = 0;  ///< This many CPU threads serve the pool; 0 means all cores.
  /// The most of each device's memory to hold at once, in bytes, or 0 for all that is free. A
  /// device's detectors divide it among them.
  std::size_t memory_budget = 0;
  /// The most detectors for each device. 0 gives a card up to three, and gives one to the CPU or to
  /// a card with a budget.
  int detectors_per_device = 0;
};

/// Also says where the image was detected.
struct PoolReport : Report {
  Backend backend = Backend::cpu;
  std::optional<int> device;
  std::string device_name;
};

/// Detects many images side by side, with several detectors on each of several cards. A small image
/// leaves much of a card idle, which the others then use; one of over 500,000 pixels has its card
/// to itself. The maps are those that a `Detector` gives. Any number of threads may use a pool.
class DetectorPool {
 public:
  /// Opens one detector on each device. Further ones open when images have to wait.
  /// @throws DeviceError as `Context` does.
  explicit DetectorPool(const DetectorOptions& options = {}, const PoolOptions& pool = {});
  DetectorPool(DetectorPool&&) noexcept;
  DetectorPool& operator=(DetectorPool&&) noexcept;
  /// Finishes the images that are still waiting.
  ~DetectorPool();

  /// Queues an image as for `Detector::detect`, and returns at once. Images start in their order.
  /// All views lie in host memory. They and the hierarchy must live until the future is ready, and
  /// its `get` throws what the detector threw.
  std::future<PoolReport> submit(View<const std::uint8_t, 3> image, const Maps& maps,
                                 View<const std::uint8_t, 2> mask = {});
  std::future<PoolReport> submit(View<const float, 3> image, const Maps& maps,
                                 View<const std::uint8_t, 2> mask = {});
  /// Does the same for `Detector::detect_from_edges`.
  std::future<PoolReport> submit_edges(View<const float, 2> edges, const Maps& maps,
                                       View<const std::uint8_t, 2> mask = {});

  /// Returns `cuda` or `cpu`, never `automatic`.
  Backend backend() const;
  /// Says why `Backend::automatic` took the CPU, and is empty otherwise.
  const std::string& fallback_reason() const;
  /// Returns how many images can be detected at once. Keep a few more than that submitted.
  int concurrency() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace damascene
