// The commands `table` and `plot` set results beside each other.
#include <fmt/format.h>

#include "bsds/names.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "interrupts.hpp"
#include "io/files.hpp"

namespace damascene::cli {
namespace {

/// The labels go to the arguments that name one result each, and not to whole collections.
std::vector<bsds::Result> results_of(const ComparisonArguments& arguments) {
  std::vector<bsds::Result> results;
  std::size_t singles = 0;
  for (const std::string& path : arguments.results) {
    std::vector<bsds::Result> found = bsds::read_results(path);
    if (found.size() == 1 && singles++ < arguments.labels.size())
      found.front().name = arguments.labels[singles - 1];
    std::ranges::move(found, std::back_inserter(results));
  }
  Paths inputs;
  for (const bsds::Result& result : results)
    inputs.insert(inputs.end(), result.files.begin(), result.files.end());
  claim_named_file(arguments.output, inputs);
  if (arguments.labels.empty() || arguments.labels.size() == singles) return results;
  throw UsageError(
      fmt::format("give one --label for each of the {} single results, or none", singles));
}

int publish(const bsds::Rendering& rendering, const std::string& output) {
  for (const std::string& warning : rendering.warnings) print_warning(warning);
  const InterruptGuard guard;
  detail::write_file(output, rendering.text);
  return exit_done;
}

}  // namespace

int run_table(const TableArguments& arguments) {
  const ComparisonArguments& comparison = arguments.comparison;
  const std::string extension = detail::lower_case_extension(comparison.output);
  const std::string format = !arguments.format.empty() ? arguments.format
                             : extension == ".tex"     ? "latex"
                             : extension == ".csv"     ? "csv"
                                                       : "markdown";
  return publish(bsds::table(results_of(comparison),
                             {detail::table_format_named(format), arguments.against,
                              detail::protocol_named(comparison.protocol), arguments.side_by_side}),
                 comparison.output);
}

int run_plot(const PlotArguments& arguments) {
  const ComparisonArguments& comparison = arguments.comparison;
  if (detail::lower_case_extension(comparison.output) != ".svg" &&
      !detail::is_standard_stream(comparison.output)) {
    throw UsageError(comparison.output + ": the plot is an SVG file, so its name must end in .svg");
  }
  return publish(bsds::plot(results_of(comparison), {arguments.title, arguments.human,
                                                     detail::protocol_named(comparison.protocol)}),
                 comparison.output);
}

}  // namespace damascene::cli
