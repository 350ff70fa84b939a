// Which files belong to which image.
#pragma once
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace damascene::bsds {

struct ImageFiles {
  std::filesystem::path input;  ///< A prediction, or a photograph that one is made from.
  std::vector<std::filesystem::path> ground_truth;
};

struct DataSet {
  std::map<std::string, ImageFiles> images;  ///< By name.
  std::vector<std::string> warnings;
};

/// A file's stem; but the 2009 form's "7.thin.pb" is a map of image "7" too.
std::string image_name(const std::filesystem::path& input);

/// The files in `folder` that may hold predictions. @throws FileError if there are none.
std::vector<std::filesystem::path> predictions_in(const std::filesystem::path& folder);

/// Gives each image in `ground_truth` its one file among `inputs`, which all lie in one folder.
/// @throws FileError that names all images that have none, or several.
DataSet pair_files(const std::vector<std::filesystem::path>& inputs,
                   const std::filesystem::path& ground_truth);

/// @throws FileError with all `problems`, one to a line, unless there are none.
void throw_problems(const std::vector<std::string>& problems);

}  // namespace damascene::bsds
