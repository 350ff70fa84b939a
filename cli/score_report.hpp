// The commands `score` and `bsds` print their scores and keep them in the same way.
#pragma once
#include <nlohmann/json_fwd.hpp>

#include "commands.hpp"

namespace damascene::cli {

class ScoreReport {
 public:
  /// Claims the result folder, if there is one. `input` gets the data set's files.
  ScoreReport(const ScoringArguments& arguments, const SharedOptions& shared,
              const detail::DataSet& data_set, Input input);

  /// Returns the options with their threads, and with a writer for the pictures.
  bsds::ScoreOptions options() const;
  /// Prints the scores and writes the result folder. `source` says what was scored.
  void publish(const bsds::Scores& scores, const nlohmann::ordered_json& source) const;

 private:
  ScoringArguments arguments_;
  int threads_;
  std::optional<OutputFolder> folder_;
  std::shared_ptr<Result> result_;
};

}  // namespace damascene::cli
