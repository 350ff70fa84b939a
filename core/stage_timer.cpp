#include "core/stage_timer.hpp"

#include <algorithm>

#include "core/context_state.hpp"

#if DAMASCENE_WITH_CUDA && __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#endif

namespace damascene::detail {

StageTimer::StageTimer(Context& context)
    : executor_(context.state().executor), timeline_(executor_->make_timeline()) {}

void StageTimer::end_range() {
#ifdef NVTX_VERSION
  if (range_) nvtxRangeEnd(*range_);
#endif
  range_.reset();
}

void StageTimer::reset() {
  end_range();
  stages_.clear();
}

void StageTimer::begin(const char* stage) {
  end_range();
#ifdef NVTX_VERSION
  range_ = nvtxRangeStartA(stage);
#endif
  if (!timeline_) return;
  timeline_->mark(stages_.size());
  stages_.push_back(stage);
}

void StageTimer::end() {
  end_range();
  if (timeline_) timeline_->mark(stages_.size());
}

std::vector<std::pair<std::string, double>> StageTimer::totals() {
  if (!timeline_) return {};
  executor_->synchronize();
  std::vector<std::pair<std::string, double>> totals;
  for (std::size_t visit = 0; visit < stages_.size(); ++visit) {
    auto total = std::find_if(totals.begin(), totals.end(),
                              [&](const auto& entry) { return entry.first == stages_[visit]; });
    if (total == totals.end()) total = totals.emplace(total, stages_[visit], 0.0);
    total->second += timeline_->milliseconds_between(visit, visit + 1);
  }
  return totals;
}

}  // namespace damascene::detail
