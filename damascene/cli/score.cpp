#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "bsds/result_files.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "flag_advice.hpp"
#include "interrupts.hpp"

namespace damascene::cli {

void report_scores(bsds::Scores scores, const ScoringArguments& arguments,
                   const nlohmann::ordered_json& source) {
  for (std::string& warning : scores.warnings) {
    print_warning(warning);
    warning = with_flags(warning);
  }
  // The scores are printed first, so that they are not lost if the folder cannot be written.
  if (arguments.json) {
    print_json(bsds::to_json(scores, source));
  } else {
    const bsds::ScoreOptions& options = scores.options;
    fmt::print("{} image{}, {} thresholds, pairs within {} {}{}{}{}\n", scores.images.size(),
               scores.images.size() == 1 ? "" : "s", options.thresholds, options.max_distance,
               options.max_distance_in_pixels ? "pixels" : "of the diagonal",
               options.invert ? ", inverted" : "",
               options.nms_distance > 0 ? ", non-maxima suppressed" : "",
               options.thin ? "" : ", not thinned");
    fmt::print(
        "Boundaries  ODS {:.4f}  OIS {:.4f}  AP {:.4f}  R50 {:.4f}  (ODS at threshold {:.3g})\n",
        scores.ods.f, scores.ois.f, scores.ap, scores.r50, scores.ods.threshold);
    if (scores.regions) {
      const auto& [covering, pri, vi, best_covering] = *scores.regions;
      fmt::print("Covering    ODS {:.4f}  OIS {:.4f}  best {:.4f}\n", covering.ods, covering.ois,
                 best_covering);
      fmt::print("PRI         ODS {:.4f}  OIS {:.4f}\nVI          ODS {:.4f}  OIS {:.4f}\n",
                 pri.ods, pri.ois, vi.ods, vi.ois);
    }
  }
  const InterruptGuard guard;
  if (!arguments.output.empty()) bsds::write_results(arguments.output, scores, source);
}

int run_score(const ScoreArguments& arguments, const SharedOptions& shared) {
  bsds::ScoreOptions options = arguments.scoring.options;
  options.threads = shared.threads;
  ProgressBar progress("scoring", shared.quiet);
  report_scores(
      bsds::score(arguments.predictions, arguments.ground_truth, options, std::ref(progress)),
      arguments.scoring,
      {{"predictions", arguments.predictions}, {"ground_truth", arguments.ground_truth}});
  return exit_done;
}

}  // namespace damascene::cli
