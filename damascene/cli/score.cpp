#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "bsds/result_files.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "flag_advice.hpp"
#include "interrupts.hpp"
#include "io/files.hpp"
#include "io/map_files.hpp"

namespace damascene::cli {
namespace {

/// The ending keeps these apart from any pictures of the user's in the same folder.
std::filesystem::path picture_path(const ScoringArguments& arguments, const std::string& name) {
  return std::filesystem::path(arguments.output) / "pictures" / (name + ".matches.png");
}

}  // namespace

bsds::ScoreOptions scoring_options(const ScoringArguments& arguments, const SharedOptions& shared) {
  bsds::ScoreOptions options = arguments.options;
  options.threads = shared.threads;
  if (options.nms_bytes && options.nms_distance == 0) options.nms_distance = 1;
  if (!arguments.pictures) return options;
  detail::require_writable(arguments.output);
  options.pictures = [&arguments](const std::string& name, View<const std::uint8_t, 3> bytes) {
    const Array<float, 3> picture(bytes.shape());
    std::transform(bytes.data(), bytes.data() + bytes.size(), picture.data(),
                   [](float byte) { return byte / 255; });
    const InterruptGuard guard;
    detail::write_picture({picture_path(arguments, name), MapFormat::png}, picture);
  };
  return options;
}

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
    fmt::print("{} image{}, {} threshold{}, pairs within {} {}{}{}{}\n", scores.images.size(),
               scores.images.size() == 1 ? "" : "s", options.thresholds,
               options.thresholds == 1 ? "" : "s", options.max_distance,
               options.max_distance_in_pixels ? "pixels" : "of the diagonal",
               options.invert ? ", inverted" : "",
               options.nms_distance > 0 ? ", non-maxima suppressed" : "",
               options.thin ? "" : ", not thinned");
    fmt::print(
        "Boundaries  ODS {:.4f}  OIS {:.4f}  AP {:.4f}  R50 {:.4f}  (ODS at threshold {:.3g})\n",
        scores.ods.f, scores.ois.f, scores.ap, scores.r50, scores.ods.threshold);
    if (scores.regions) {
      const auto& [covering, pri, vi, best_covering, rand_error, splits, merges] = *scores.regions;
      fmt::print("Covering    ODS {:.4f}  OIS {:.4f}  best {:.4f}\n", covering.ods, covering.ois,
                 best_covering);
      fmt::print("PRI         ODS {:.4f}  OIS {:.4f}\nVI          ODS {:.4f}  OIS {:.4f}\n",
                 pri.ods, pri.ois, vi.ods, vi.ois);
      fmt::print("VI's halves splits {:.4f}  merges {:.4f}\nRand error  ODS {:.4f}  OIS {:.4f}\n",
                 splits, merges, rand_error.ods, rand_error.ois);
    }
  }
  const InterruptGuard guard;
  if (arguments.output.empty()) return;
  bsds::write_result_files(arguments.output, bsds::files_of(scores, source));
  // An earlier run's pictures would pass for this one's.
  for (std::size_t i = 0; i < scores.images.size() && !arguments.pictures; ++i)
    std::filesystem::remove(picture_path(arguments, scores.images[i].name));
}

int run_score(const ScoreArguments& arguments, const SharedOptions& shared) {
  const bsds::ScoreOptions options = scoring_options(arguments.scoring, shared);
  ProgressBar progress("scoring", shared.quiet);
  report_scores(
      bsds::score(arguments.predictions, arguments.ground_truth, options, std::ref(progress)),
      arguments.scoring,
      {{"predictions", arguments.predictions}, {"ground_truth", arguments.ground_truth}});
  return exit_done;
}

}  // namespace damascene::cli
