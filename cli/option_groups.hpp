// Several commands share these groups of options.
#pragma once
#include <CLI/CLI.hpp>

#include "jobs.hpp"
#include "shared_options.hpp"

namespace damascene::cli {

/// Returns a range check that, unlike CLI::Range, refuses NaN.
CLI::Validator between(double lowest, double highest);

void add_overwrite_flag(CLI::App& command, bool& overwrite);
void add_file_options(CLI::App& command, FileArguments& arguments);
void add_device_options(CLI::App& command, SharedOptions& options);
void add_reading_options(CLI::App& command, SharedOptions& options);
void add_host_options(CLI::App& command, SharedOptions& options);
/// Adds the options for the back end, the host, and the reading and scaling of images.
void add_detection_options(CLI::App& command, SharedOptions& options);
void add_model_options(CLI::App& command, SharedOptions& options);

}  // namespace damascene::cli
