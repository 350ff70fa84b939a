#pragma once
#include <string_view>

#include <cuda_runtime_api.h>

#include "core/context_state.hpp"
#include "core/cuda_status.hpp"
#include "core/launch_plan.hpp"

namespace damascene::detail {

namespace cuda {
class CudaGraph;
}

class CudaExecutor : public Executor {
 public:
  explicit CudaExecutor(const ContextOptions& options);
  CudaExecutor(const CudaExecutor&) = delete;
  CudaExecutor& operator=(const CudaExecutor&) = delete;
  /// Waits for the stream, so that the pool's memory is back with the GPU on return.
  ~CudaExecutor() override;

  std::string name() const override { return limits_.name; }
  std::optional<int> gpu() const override { return device_; }
  const DeviceLimits* gpu_limits() const override { return &limits_; }
  void* allocate(std::size_t bytes) override;
  void release(void* memory, std::size_t bytes) noexcept override;
  std::size_t held_bytes() const override;
  std::size_t capacity() const override;
  std::size_t overhead_bytes() const override { return 4'000'000; }
  void copy(const void* source, void* destination, std::size_t bytes,
            Memory destination_memory) override;
  void fetch(std::span<const Transfer> transfers, const std::function<void()>& meanwhile) override;
  void fill(void* destination, unsigned char byte, std::size_t bytes) override;
  void synchronize() override;
  std::unique_ptr<Timeline> make_timeline() override;
  void fork_side_stream() override;
  void run_on_side_stream(const std::function<void()>& work) override;
  void wait_for_side_stream() noexcept override;
  void join_stream(void* other) override;
  void leave_stream(void* other) override;
  bool is_captured() const override;

  void limit_shared_memory(std::size_t bytes) override { limits_.shared_per_block = bytes; }
  void assume_architecture(int architecture) override { limits_.architecture = architecture; }
  void assume_multiprocessors(int count) override { limits_.multiprocessors = count; }

  const DeviceLimits& limits() const { return limits_; }
  /// Makes the GPU current, as every use of the stream requires.
  cudaStream_t stream() const;
  /// Waits for the stream without throwing, as destructors must. The next checked call
  /// reports any fault.
  void drain() const noexcept;

  /// Returns pinned host memory that kernels can write to, which spares a small result its copy.
  /// The buffer is valid until the next call, and no kernel may still be writing to it then.
  void* pinned_buffer(std::size_t bytes);

  /// Throws unless `status` is success. A kernel's fault is never blamed on `action`.
  void check(cudaError_t status, std::string_view action) const;
  /// Checks that the plan fits the GPU, and opts `kernel` in to large shared memory.
  void prepare_launch(const LaunchPlan& plan, const void* kernel) const;
  cudaFuncAttributes attributes_of(const void* kernel) const;
  /// Says whether a graph may start this launch before the one before it has ended.
  bool starts_early(const LaunchPlan& plan, const void* kernel) const;
  /// Checks a launch's status. Under DAMASCENE_SYNC=1 it also waits for the kernel, so that a fault
  /// names the right one. Returns false if the GPU refused a cooperative launch.
  bool check_launch(const LaunchPlan& plan, cudaError_t status);
  bool waits_after_each_launch() const { return waits_after_launches_; }

  cuda::CudaGraph* recording = nullptr;  ///< If this is set, launches go into it instead.

 private:
  CudaExecutor(const ContextOptions& options, const GpuStatus& gpu);
  void order(cudaStream_t earlier, cudaStream_t later);

  /// This lasts while the members below are destroyed.
  std::optional<CaptureExemption> while_closing_;
  int device_;
  DeviceLimits limits_;
  bool is_integrated_;
  bool waits_after_launches_;
  cudaStream_t stream_ = nullptr;
  std::optional<cudaStream_t> set_aside_;  ///< A captured stream has taken this one's place.
  std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)> own_stream_{nullptr,
                                                                          cudaStreamDestroy};
  std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)> side_stream_{nullptr,
                                                                           cudaStreamDestroy};
  std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)> ordering_event_{nullptr,
                                                                            cudaEventDestroy};
  std::unique_ptr<Timeline> fetched_;
  std::unique_ptr<CUmemPoolHandle_st, cudaError_t (*)(cudaMemPool_t)> pool_{nullptr,
                                                                            cudaMemPoolDestroy};
  std::unique_ptr<void, cudaError_t (*)(void*)> pinned_buffer_{nullptr, cudaFreeHost};
  std::size_t pinned_bytes_ = 0;
  KernelName last_launched_{"this context", "none"};
  /// `known_fault_` describes a fault whose kernel is known. Every later failure repeats it.
  std::string known_fault_;
};

inline CudaExecutor& cuda_executor_of(Context& context) {
  return static_cast<CudaExecutor&>(executor_of(context));
}

template <class T>
View<T, 1> pinned_buffer(Context& context, Index count) {
  return {static_cast<T*>(cuda_executor_of(context).pinned_buffer(count * sizeof(T))), {count}};
}

/// Returns an empty kernel, with which to ask the driver whether this build has code for a GPU.
const void* probe_kernel();

}  // namespace damascene::detail
