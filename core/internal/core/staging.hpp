#pragma once
#include <exception>
#include <vector>

#include <damascene/array.hpp>

namespace damascene::detail {

/// `Staging` lets a CUDA stage take views in host memory, by pointing each at a copy on the GPU. A
/// const view is an input. Any other is an output, which the destructor copies back.
class Staging {
 public:
  template <class... Views>
  explicit Staging(Context& context, Views&... views) : context_(context) {
    (stage(views, false), ...);
  }
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;

  /// Copies the outputs back and waits for the device, unless nothing was staged or
  /// the stage threw.
  ~Staging() noexcept(false) {
    if (copies_.empty() || std::uncaught_exceptions() > exceptions_before_) return;
    for (const auto& [result, original] : outputs_) copy(context_, result, original);
    context_.synchronize();
  }

  /// Stages an output that the stage also reads.
  template <class T, std::size_t Rank>
  void read_and_write(View<T, Rank>& view) {
    stage(view, true);
  }

 private:
  template <class T, std::size_t Rank>
  void stage(View<T, Rank>& view, bool is_read) {
    if (context_.memory() == Memory::host || view.memory() == Memory::device) return;
    // An empty view is left for the stage's own check to report.
    if (view.data() == nullptr || std::ranges::min(view.shape()) < 1) return;
    void* memory = copies_.emplace_back(allocate(&context_, view.shape(), sizeof(T))).get();
    const View<T, Rank> staged(static_cast<T*>(memory), view.shape(), Memory::device);
    if (std::is_const_v<T> || is_read) copy(context_, RawView(view), RawView(staged));
    if (!std::is_const_v<T>) outputs_.emplace_back(staged, view);
    view = staged;
  }

  Context& context_;
  int exceptions_before_ = std::uncaught_exceptions();
  std::vector<std::shared_ptr<void>> copies_;
  std::vector<std::pair<RawView, RawView>> outputs_;
};

}  // namespace damascene::detail
