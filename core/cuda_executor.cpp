#include "core/cuda_executor.hpp"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "core/machine_limits.hpp"

namespace damascene::detail {
namespace {

class CudaTimeline : public Timeline {
 public:
  explicit CudaTimeline(CudaExecutor& executor) : executor_(executor) {}

  void mark(std::size_t index) override {
    cudaStream_t stream = executor_.stream();
    while (events_.size() <= index) {
      cudaEvent_t event = nullptr;
      executor_.check(cudaEventCreate(&event), "making a timer");
      events_.emplace_back(event, cudaEventDestroy);
    }
    executor_.check(cudaEventRecord(events_[index].get(), stream), "starting a timer");
  }

  void wait_for(std::size_t index) override {
    const CaptureExemption exemption(executor_.gpu());
    executor_.check(cudaEventSynchronize(events_[index].get()), "waiting for the GPU");
  }

  double milliseconds_between(std::size_t first, std::size_t last) override {
    const CaptureExemption exemption(executor_.gpu());
    float milliseconds = 0;
    executor_.check(cudaEventElapsedTime(&milliseconds, events_[first].get(), events_[last].get()),
                    "reading a timer");
    return milliseconds;
  }

 private:
  CudaExecutor& executor_;
  std::vector<std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)>> events_;
};

std::vector<int> candidate_gpus(const ContextOptions& options, int gpus) {
  int current = 0;
  if (options.device) return {*options.device};
  if (options.stream && cudaGetDevice(&current) == cudaSuccess) return {current};
  return gpus > 1 ? by_free_memory(free_memory_of_gpus(gpus)) : std::vector{0};
}

GpuStatus usable_gpu(const ContextOptions& options) {
  const CudaInstallation installation = probe_installation();
  std::string problems = installation_problem(installation);
  if (!problems.empty()) throw DeviceError(problems);
  for (const int number : candidate_gpus(options, installation.gpus)) {
    if (!within(number, installation.gpus)) {
      throw DeviceError(fmt::format("there is no CUDA GPU {}: the GPUs are numbered 0 to {}",
                                    number, installation.gpus - 1));
    }
    GpuStatus gpu = probe_gpu(number);
    const std::string problem = gpu_problem(installation, gpu);
    if (problem.empty()) return gpu;
    problems += (problems.empty() ? "" : " ") + problem;
  }
  throw DeviceError(problems);
}

}  // namespace

CudaExecutor::CudaExecutor(const ContextOptions& options)
    : CudaExecutor(options, usable_gpu(options)) {}

CudaExecutor::CudaExecutor(const ContextOptions& options, const GpuStatus& gpu)
    : Executor(options.memory_budget),
      device_(gpu.number),
      limits_(gpu.limits),
      is_integrated_(gpu.is_integrated),
      waits_after_launches_(waits_after_launches()) {
  const CaptureExemption exemption(device_);
  constexpr Index pixels_per_multiprocessor = 80'000;
  batch_pixels = pixels_per_multiprocessor * limits_.multiprocessors;
  if (options.stream) {
    stream_ = static_cast<cudaStream_t>(*options.stream);
  } else {
    // This stream outranks the side stream. CUDA clamps the priority to what the GPU has.
    check(cudaStreamCreateWithPriority(&stream_, cudaStreamNonBlocking, -1), "making a stream");
    own_stream_.reset(stream_);
  }

  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device_;
#if CUDART_VERSION >= 12020
  // Gaps between blocks count towards the budget too. To older drivers the field is reserved.
  int driver_version = 0;
  check(cudaDriverGetVersion(&driver_version), "reading the driver's version");
  constexpr std::size_t driver_step = std::size_t{32} << 20;
  if (budget() < gpu.total_bytes && driver_version >= 12020)
    properties.maxSize = round_up(budget(), driver_step);
#endif
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "making a memory pool");
  pool_.reset(pool);
  // The pool keeps what is released, so a warm context asks the driver for nothing.
  std::uint64_t keep_all = std::numeric_limits<std::uint64_t>::max();
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all),
        "setting up the memory pool");
}

CudaExecutor::~CudaExecutor() {
  while_closing_.emplace(device_);
  drain();
}

cudaStream_t CudaExecutor::stream() const {
  check(cudaSetDevice(device_), "choosing the GPU");
  return stream_;
}

void CudaExecutor::drain() const noexcept {
  const CaptureExemption exemption(device_);
  if (cudaSetDevice(device_) == cudaSuccess && !is_captured()) cudaStreamSynchronize(stream_);
}

void* CudaExecutor::allocate(std::size_t bytes) {
  const CaptureExemption exemption(device_);
  void* memory = nullptr;
  cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), stream());
  if (status == cudaErrorMemoryAllocation) {
    // Earlier images may have fragmented the pool, so it is trimmed before a second try.
    cudaGetLastError();
    synchronize();
    check(cudaMemPoolTrimTo(pool_.get(), 0), "trimming the memory pool");
    status = cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), stream_);
  }
  if (status != cudaSuccess) {
    check(status, fmt::format("allocating {} bytes, beside {} in use,", bytes, used_bytes()));
  }
  return memory;
}

void CudaExecutor::release(void* memory, std::size_t /*bytes*/) noexcept {
  const CaptureExemption exemption(device_);
  // These fail only after a fault, which the next checked call reports.
  if (cudaSetDevice(device_) == cudaSuccess) cudaFreeAsync(memory, stream_);
}

std::size_t CudaExecutor::held_bytes() const {
  const CaptureExemption exemption(device_);
  std::uint64_t bytes = 0;
  check(cudaMemPoolGetAttribute(pool_.get(), cudaMemPoolAttrReservedMemCurrent, &bytes),
        "measuring the memory pool");
  return bytes;
}

std::size_t CudaExecutor::capacity() const {
  const CaptureExemption exemption(device_);
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  stream();  // This call makes the GPU current.
  check(cudaMemGetInfo(&free_bytes, &total_bytes), "measuring the free memory");
  return free_gpu_bytes(free_bytes, is_integrated_) + held_bytes();
}

void* CudaExecutor::pinned_buffer(std::size_t bytes) {
  const CaptureExemption exemption(device_);
  if (bytes > pinned_bytes_) {
    const std::size_t size = round_up(bytes, std::size_t{64} * 1024);
    void* memory = nullptr;
    stream();  // This call makes the GPU current.
    check(cudaMallocHost(&memory, size), "pinning host memory");
    pinned_buffer_.reset(memory);
    pinned_bytes_ = size;
  }
  return pinned_buffer_.get();
}

void CudaExecutor::copy(const void* source, void* destination, std::size_t bytes,
                        Memory destination_memory) {
  const CaptureExemption exemption(device_);
  check(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDefault, stream()), "a copy");
  if (destination_memory == Memory::host) synchronize();
}

void CudaExecutor::fetch(std::span<const Transfer> transfers,
                         const std::function<void()>& meanwhile) {
  require_no_capture(needs_the_host);
  constexpr std::size_t max_pinned = std::size_t{256} * 1024;
  std::size_t total = 0;
  for (const Transfer& transfer : transfers) total += transfer.bytes;
  if (total == 0 || total > max_pinned) return Executor::fetch(transfers, meanwhile);
  // A copy to pageable memory would wait by itself.
  auto* pinned = static_cast<char*>(pinned_buffer(total));
  char* next = pinned;
  for (const auto& [source, destination, bytes] : transfers) {
    if (bytes > 0) copy(source, std::exchange(next, next + bytes), bytes, Memory::device);
  }
  if (!fetched_) fetched_ = make_timeline();
  fetched_->mark(0);
  if (meanwhile) meanwhile();
  fetched_->wait_for(0);
  for (const auto& [source, destination, bytes] : transfers)
    std::copy_n(std::exchange(pinned, pinned + bytes), bytes, static_cast<char*>(destination));
}

void CudaExecutor::fill(void* destination, unsigned char byte, std::size_t bytes) {
  if (bytes > 0) check(cudaMemsetAsync(destination, byte, bytes, stream()), "clearing memory");
}

void CudaExecutor::synchronize() {
  require_no_capture(needs_the_host);
  const CaptureExemption exemption(device_);
  check(cudaStreamSynchronize(stream()), "waiting for the GPU");
}

std::unique_ptr<Timeline> CudaExecutor::make_timeline() {
  return std::make_unique<CudaTimeline>(*this);
}

void CudaExecutor::order(cudaStream_t earlier, cudaStream_t later) {
  if (!ordering_event_) {
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "making an event");
    ordering_event_.reset(event);
  }
  check(cudaEventRecord(ordering_event_.get(), earlier), "marking a stream");
  check(cudaStreamWaitEvent(later, ordering_event_.get()), "ordering two streams");
}

// The own stream stays out of a capture, since other calls may use it before that ends.
void CudaExecutor::join_stream(void* other) {
  cudaStream_t own = stream();
  stream_ = static_cast<cudaStream_t>(other);
  if (is_captured()) {
    set_aside_ = own;
  } else {
    order(std::exchange(stream_, own), own);
  }
}

void CudaExecutor::leave_stream(void* other) {
  if (set_aside_) {
    stream_ = *std::exchange(set_aside_, {});
  } else {
    order(stream(), static_cast<cudaStream_t>(other));
  }
}

bool CudaExecutor::is_captured() const {
  // The default stream cannot be captured, and only this class knows its own.
  if (stream_ == nullptr || stream_ == own_stream_.get()) return false;
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  return cudaStreamIsCapturing(stream_, &status) == cudaSuccess &&
         status != cudaStreamCaptureStatusNone;
}

void CudaExecutor::fork_side_stream() {
  cudaStream_t main_stream = stream();
  if (!side_stream_) {
    cudaStream_t side = nullptr;
    check(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking), "making a stream");
    side_stream_.reset(side);
  }
  order(main_stream, side_stream_.get());
}

void CudaExecutor::run_on_side_stream(const std::function<void()>& work) {
  cudaStream_t main_stream = std::exchange(stream_, side_stream_.get());
  try {
    work();
  } catch (...) {
    stream_ = main_stream;
    throw;
  }
  stream_ = main_stream;
}

void CudaExecutor::wait_for_side_stream() noexcept {
  // These fail only after a fault, which the next checked call reports.
  if (ordering_event_ && side_stream_ && cudaSetDevice(device_) == cudaSuccess &&
      cudaEventRecord(ordering_event_.get(), side_stream_.get()) == cudaSuccess) {
    cudaStreamWaitEvent(stream_, ordering_event_.get());
  }
}

std::shared_ptr<Executor> make_cuda_executor(const ContextOptions& options) {
  return std::make_shared<CudaExecutor>(options);
}

}  // namespace damascene::detail
