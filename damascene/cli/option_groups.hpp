// The options that several commands share.
#pragma once
#include <CLI/CLI.hpp>

#include "jobs.hpp"
#include "shared_options.hpp"

namespace damascene::cli {

/// Unlike CLI::Range, this refuses NaN.
CLI::Validator between(double lowest, double highest);

void add_file_options(CLI::App& command, FileArguments& arguments);
void add_device_options(CLI::App& command, SharedOptions& options);
void add_reading_options(CLI::App& command, SharedOptions& options);
void add_host_options(CLI::App& command, SharedOptions& options);
/// The back end, and how images are read and fitted to it.
void add_detection_options(CLI::App& command, SharedOptions& options);
void add_model_options(CLI::App& command, SharedOptions& options);

}  // namespace damascene::cli
