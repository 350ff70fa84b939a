#pragma once
#include <future>

#include <damascene/detector.hpp>

namespace damascene {

struct PoolOptions {
  Backend backend = Backend::automatic;
  /// The pool uses the CUDA GPUs with these numbers, such as `usable_devices()` gives. If the list
  /// is empty, it takes the GPU with the most free memory.
  std::vector<int> devices;
  /// A device has this many CPU threads, which a given `detectors_per_device` divides among its
  /// detectors. 0 means all cores.
  int threads = 0;
  /// The pool holds at most this many bytes on each device, or all that is free if this is 0. A
  /// device's detectors divide the budget among them.
  std::size_t memory_budget = 0;
  /// Each device gets at most this many detectors. With 0 a GPU gets up to three,
  /// but the CPU or a GPU with a budget gets one.
  int detectors_per_device = 0;
};

/// A `PoolReport` also says which device processed the image.
struct PoolReport : Report {
  Backend backend = Backend::cpu;
  std::optional<int> device;
  std::string device_name;
};

/// A `DetectorPool` processes many images at once, with several detectors on each of several GPUs.
/// A small image leaves much of a GPU idle, which other images then use; one of over 500,000
/// pixels has its GPU to itself. The maps are those that a `Detector` gives.
/// Any number of threads may use a pool.
class DetectorPool {
 public:
  /// Opens one detector on each device. Further ones open when images have to wait.
  /// @throws DeviceError as `Context` does.
  explicit DetectorPool(const DetectorOptions& options = {}, const PoolOptions& pool = {});
  DetectorPool(DetectorPool&&) noexcept;
  DetectorPool& operator=(DetectorPool&&) noexcept;
  /// Finishes the images that are still waiting.
  ~DetectorPool();

  /// Queues an image as for `Detector::detect`, and returns at once. Images start in their order,
  /// but a network on a GPU takes waiting ones of the same size along as a batch.
  /// All views lie in host memory. They and the hierarchy must live until the future is ready, and
  /// its `get` throws what the detector threw.
  std::future<PoolReport> submit(const Image& image, const Maps& maps,
                                 View<const std::uint8_t, 2> mask = {});
  /// Queues an edge map for `Detector::detect_from_edges`, as `submit` queues an image.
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
