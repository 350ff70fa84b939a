#include "bsds/result_files.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "interrupts.hpp"
#include "io/files.hpp"

namespace damascene::cli {

int run_plot(const PlotArguments& arguments) {
  if (detail::lower_case_extension(arguments.output) != ".svg" &&
      !detail::is_standard_stream(arguments.output)) {
    throw UsageError(arguments.output + ": the plot is an SVG file, so its name must end in .svg");
  }
  if (!arguments.labels.empty() && arguments.labels.size() != arguments.results.size()) {
    throw UsageError("give one --label for each result folder, or none");
  }
  std::vector<bsds::LabelledCurve> curves;
  for (std::size_t i = 0; i < arguments.results.size(); ++i) {
    curves.push_back(bsds::read_curve(arguments.results[i]));
    if (!arguments.labels.empty()) curves.back().label = arguments.labels[i];
  }
  const InterruptGuard guard;
  detail::write_file(arguments.output, bsds::plot_curves(std::move(curves)));
  return exit_done;
}

}  // namespace damascene::cli
