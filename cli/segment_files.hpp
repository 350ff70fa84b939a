// These functions name the files of `segment`, which all belong to an image's labels.
#pragma once
#include "commands.hpp"

namespace damascene::cli {

/// Returns whether the output is stdout, which takes only the labels.
bool is_for_stdout(const SegmentArguments& arguments);
/// Returns whether the labels of the job's page go into one file with those of the other pages.
bool is_stacked(const SegmentArguments& arguments, const Job& job);
/// The labels get this format unless there are too many for it.
MapFormat usual_label_format(const SegmentArguments& arguments, const Job& job);
MapFormat colour_format(const SegmentArguments& arguments, const Job& job);
std::string vector_extension(const SegmentArguments& arguments);
std::filesystem::path result_path(const SegmentArguments& arguments, const Job& job,
                                  std::string_view folder, const char* extension);

/// The arguments must outlive the result.
JobFiles segment_files(const SegmentArguments& arguments, const SharedOptions& shared,
                       const DetectorOptions& detector);

}  // namespace damascene::cli
