#include "score_report.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "bsds/result_files.hpp"
#include "console.hpp"
#include "interrupts.hpp"
#include "io/files.hpp"
#include "io/map_files.hpp"

namespace damascene::cli {
namespace {

/// The ending keeps these apart from any pictures of the user's in the same folder.
constexpr std::string_view picture_ending = ".matches.png";

std::filesystem::path picture_path(const ScoringArguments& arguments, std::string name) {
  return std::filesystem::path(arguments.output) / "pictures" / name.append(picture_ending);
}

/// Whether there will be region scores shows only later, so their files count as both kinds.
Plan plan_of_scores(const ScoringArguments& arguments, const detail::DataSet& data_set,
                    Input input) {
  const std::filesystem::path folder = arguments.output;
  Plan plan{.input = std::move(input), .is_hallmark = [](const std::filesystem::path& file) {
              return file.filename() == bsds::boundary_file_names().front();
            }};
  for (const std::string& name : bsds::boundary_file_names())
    plan.outputs.push_back({folder / name});
  for (const std::string& name : bsds::region_file_names()) plan.outputs.push_back({folder / name});
  for (const auto& [name, files] : data_set.images) {
    plan.input.files.push_back(files.input);
    std::ranges::copy(files.ground_truth, std::back_inserter(plan.input.files));
    if (arguments.pictures) plan.outputs.push_back({picture_path(arguments, name)});
  }
  if (!detail::is_folder(folder / "pictures")) return plan;
  for (const std::filesystem::path& file : detail::list_files(folder / "pictures", {".png"})) {
    if (file.native().ends_with(picture_ending)) plan.dependents.push_back(file);
  }
  return plan;
}

void print_scores(const bsds::Scores& scores, const ScoringArguments& arguments,
                  const nlohmann::ordered_json& source) {
  if (arguments.json) {
    print_json(bsds::to_json(scores, source));
  } else {
    const bsds::ScoreOptions& options = scores.options;
    const Index images = std::ssize(scores.images);
    fmt::print("{} image{}{}, {} threshold{}, pairs within {} {}{}{}{}\n", images,
               images == 1 ? "" : "s",
               scores.images_left_out > 0
                   ? fmt::format(" (a subset of {})", images + scores.images_left_out)
                   : "",
               options.thresholds, options.thresholds == 1 ? "" : "s", options.max_distance,
               options.max_distance_in_pixels ? "pixels" : "of the diagonal",
               options.invert ? ", inverted" : "",
               options.nms_distance > 0 ? ", non-maxima suppressed" : "",
               options.thin ? "" : ", not thinned");
    fmt::print(
        "Boundaries  ODS {:.4f}  OIS {:.4f}  AP {:.4f}  R50 {:.4f}  (ODS at threshold {:.3g})\n",
        scores.ods.f, scores.ois.f, scores.ap, scores.r50, scores.ods.threshold);
    if (scores.regions) {
      const auto& [covering, pri, vi, best_covering, rand_error, splits, merges, panoptic] =
          *scores.regions;
      fmt::print("Covering    ODS {:.4f}  OIS {:.4f}  best {:.4f}\n", covering.ods, covering.ois,
                 best_covering);
      fmt::print("PRI         ODS {:.4f}  OIS {:.4f}\nVI          ODS {:.4f}  OIS {:.4f}\n",
                 pri.ods, pri.ois, vi.ods, vi.ois);
      fmt::print("VI's halves splits {:.4f}  merges {:.4f}\nRand error  ODS {:.4f}  OIS {:.4f}\n",
                 splits, merges, rand_error.ods, rand_error.ois);
      fmt::print("Panoptic    ODS {:.4f}  OIS {:.4f}\n", panoptic.ods, panoptic.ois);
    }
    fmt::print("Protocol    {}{}\nRead as     ground truth: {}; predictions: {}\n",
               bsds::protocol_of(scores),
               scores.is_crisp ? ", as the maps are thick; --nms gives the standard one" : "",
               scores.truth_read_as, scores.predictions_read_as);
  }
}

}  // namespace

ScoreReport::ScoreReport(const ScoringArguments& arguments, const SharedOptions& shared,
                         const detail::DataSet& data_set, Input input)
    : arguments_(arguments), threads_(shared.threads) {
  if (arguments.output.empty()) return;
  // To these commands, - is a folder like any other.
  if (detail::is_standard_stream(arguments_.output)) arguments_.output = "./-";
  folder_.emplace(arguments_.output, OutputOptions{arguments.overwrite}, thread_count(shared));
  result_ = folder_
                ->claim({plan_of_scores(arguments_, data_set, std::move(input))},
                        {.files_belong_together = true})
                .front();
}

bsds::ScoreOptions ScoreReport::options() const {
  bsds::ScoreOptions options = arguments_.options;
  options.threads = threads_;
  if (options.nms_bytes && options.nms_distance == 0) options.nms_distance = 1;
  if (!arguments_.pictures || !result_) return options;
  options.pictures = [this](const std::string& name, View<const std::uint8_t, 3> bytes) {
    const Array<float, 3> picture(bytes.shape());
    std::transform(bytes.data(), bytes.data() + bytes.size(), picture.data(),
                   [](float byte) { return byte / 255; });
    const InterruptGuard guard;
    result_->write([&] {
      detail::write_picture({picture_path(arguments_, name), MapFormat::png}, picture);
    });
    for (const std::filesystem::path& file : result_->take_temporaries()) remove_on_interrupt(file);
  };
  return options;
}

void ScoreReport::publish(const bsds::Scores& scores, const nlohmann::ordered_json& source) const {
  for (const std::string& warning : scores.warnings) print_warning(warning);
  // The scores are printed first, so that they are not lost if the folder cannot be written.
  print_scores(scores, arguments_, source);
  if (!result_) return;
  const InterruptGuard guard;
  const bsds::ResultFiles files = bsds::files_of(scores, source);
  result_->write([&] { bsds::publish_result_files(arguments_.output, files); });
  result_->add_basis(digest_of(files.at("result.json"), digest_of(files.at("counts.txt"))));
  result_->add_basis(arguments_.pictures ? 2 : 0);
  for (const std::string& note : result_->publish()) print_note(note);
}

}  // namespace damascene::cli
