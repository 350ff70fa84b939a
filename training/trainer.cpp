#include "training/training.hpp"

namespace damascene {

Trainer::Trainer(const TrainingSet& set, const TrainingOptions& options,
                 const ContextOptions& context)
    : training_(std::make_shared<detail::Training>(set.images_, detail::Recipe{options}, context)) {
}

Index Trainer::held_out_count() const {
  return training_->held_out_count();
}

const std::vector<std::string>& Trainer::warnings() const {
  return training_->warnings();
}

Model Trainer::train(const std::function<bool()>& should_stop) const {
  return training_->train(should_stop);
}

HeldOutScores Trainer::score(const Model& model) const {
  return training_->score(model);
}

}  // namespace damascene
