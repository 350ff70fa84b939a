#include "core/stage_timer.hpp"

#include <algorithm>

#include "core/context_state.hpp"

namespace damascene::detail {

StageTimer::StageTimer(Context& context)
    : executor_(context.state().executor), timeline_(executor_->make_timeline()) {}

void StageTimer::begin(const char* stage) {
  timeline_->mark(stages_.size());
  stages_.push_back(stage);
}

std::vector<std::pair<std::string, double>> StageTimer::finish() {
  timeline_->mark(stages_.size());
  executor_->synchronize();
  std::vector<std::pair<std::string, double>> totals;
  totals.reserve(listed_.size());
  for (const char* stage : listed_) totals.emplace_back(stage, 0.0);
  for (std::size_t visit = 0; visit < stages_.size(); ++visit) {
    auto total = std::find_if(totals.begin(), totals.end(),
                              [&](const auto& entry) { return entry.first == stages_[visit]; });
    if (total == totals.end()) total = totals.emplace(total, stages_[visit], 0.0);
    total->second += timeline_->milliseconds_between(visit, visit + 1);
  }
  reset();
  return totals;
}

}  // namespace damascene::detail
