#include <nlohmann/json.hpp>

#include "bsds/data_set.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "score_report.hpp"

namespace damascene::cli {

int run_score(const ScoreArguments& arguments, const SharedOptions& shared) {
  const ScoreReport report(
      arguments.scoring, shared,
      bsds::pair_maps(arguments.predictions, arguments.ground_truth, arguments.scoring.options),
      {{arguments.predictions + '/', arguments.ground_truth + '/'}});
  ProgressBar progress("scoring", shared.quiet);
  report.publish(
      bsds::score(arguments.predictions, arguments.ground_truth, report.options(),
                  std::ref(progress)),
      {{"predictions", arguments.predictions}, {"ground_truth", arguments.ground_truth}});
  return exit_done;
}

}  // namespace damascene::cli
