// These functions add the benchmark's commands to the parser.
#pragma once
#include "commands.hpp"
#include "option_groups.hpp"

namespace damascene::cli {

void add_ignore_option(CLI::App& command, IgnoredLabels& ignore);

CLI::App* add_score(CLI::App& app, ScoreArguments& arguments, SharedOptions& shared);
CLI::App* add_bsds(CLI::App& app, BsdsArguments& arguments, SharedOptions& shared);
CLI::App* add_table(CLI::App& app, TableArguments& arguments);
CLI::App* add_plot(CLI::App& app, PlotArguments& arguments);

}  // namespace damascene::cli
