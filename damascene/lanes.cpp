#include "lanes.hpp"

#include <atomic>

#include <fmt/format.h>

#include "core/context_state.hpp"
#include "core/cuda_status.hpp"
#include "core/parallel.hpp"
#include "detector/scheduler.hpp"

namespace damascene::detail {
namespace {

Index count_lanes(Context& context, Index count, Index pixels) {
  constexpr Index max_lanes = 4;  // More gain nothing on an H100.
  // The CPU's one detector takes all threads, and a budget is for one context.
  if (context.backend() == Backend::cpu || executor_of(context).budget() != SIZE_MAX ||
      pixels > max_shared_pixels || waits_after_launches())
    return 1;
  return std::clamp<Index>(min(count, context.state().threads), 1, max_lanes);
}

}  // namespace

std::vector<Report> Lanes::run(Detector& own, Index count, Index pixels, const Work& work) {
  std::vector<std::optional<Report>> done(count);
  Context& context = own.context();
  if (const Index lanes = count_lanes(context, count, pixels); lanes > 1) {
    context.synchronize();
    others_.resize(max(others_.size(), lanes - 1));
    std::atomic<Index> next = 0;
    std::atomic<bool> has_failed = false;
    parallel_for(static_cast<int>(lanes), lanes, [&](Index lane) {
      try {
        for (Index image = 0; !has_failed && (image = next++) < count;) {
          if (lane > 0 && !others_[lane - 1])
            others_[lane - 1].emplace(own.options(), Context({Backend::cuda, context.device(), 1}));
          // NOLINTNEXTLINE(bugprone-unchecked-optional-access): It was just opened.
          done[image] = work(lane == 0 ? own : *others_[lane - 1], image);
        }
      } catch (const Error&) {
        has_failed = true;
      } catch (...) {
        has_failed = true;
        throw;
      }
    });
    // What is left runs alone. That cures a lack of memory, and else finds the first bad image.
    if (has_failed) others_.clear();
  }
  std::vector<Report> reports;
  for (Index image = 0; image < count; ++image) {
    try {
      std::optional<Report>& report = done[image];
      reports.push_back(report ? std::move(*report) : work(own, image));
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(fmt::format("{} (image {} of the batch)", error.what(), image));
    }
  }
  return reports;
}

}  // namespace damascene::detail
