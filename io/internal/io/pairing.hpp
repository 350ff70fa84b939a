// These functions match files to images by their names.
#pragma once
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <damascene/view.hpp>

namespace damascene::detail {

using FilesByName = std::map<std::string, std::vector<std::filesystem::path>>;

struct ImageFiles {
  std::filesystem::path input;  ///< The input is a prediction, or the photograph to make one from.
  std::vector<std::filesystem::path> ground_truth;
};

struct DataSet {
  std::map<std::string, ImageFiles> images;  ///< The keys are the images' names.
  std::vector<std::string> warnings;
  Index images_left_out = 0;     ///< So many images of the ground truth have no input.
  bool shares_one_file = false;  ///< One vector file is the ground truth of several images.
};

/// Returns a file's stem, except that the 2009 form's "7.thin.pb" is a map of image "7" too.
std::string image_name(const std::filesystem::path& input);

/// Lists the files in `folder` that may hold predictions. @throws FileError if there are none.
std::vector<std::filesystem::path> predictions_in(const std::filesystem::path& folder);
/// Lists the JPEGs if there are no other predictions. Beside those they would be the photographs.
std::vector<std::filesystem::path> maps_or_jpegs_in(const std::filesystem::path& folder);
/// Lists the files in `folder` that may hold masks or scribbles.
std::vector<std::filesystem::path> pictures_in(const std::filesystem::path& folder);
using ListFolder = std::vector<std::filesystem::path> (*)(const std::filesystem::path&);

struct PairingOptions {
  bool are_maps = false;  ///< The inputs are predictions, which may be set against themselves.
  /// With this, images without an input are left out. Without it, the caller has no such option.
  std::optional<bool> subset;
};

/// Gives each image in `ground_truth` its one file among `inputs`, which all lie in one folder. The
/// ground truth is a folder, which may be the same, or one image's file, or one vector file for
/// all.
/// @throws FileError if images have no input, or several.
DataSet pair_files(const std::vector<std::filesystem::path>& inputs,
                   const std::filesystem::path& ground_truth, const PairingOptions& options = {});

/// Returns the files of each image in a folder of ground truth. The `names` of the images in
/// question decide whether "7_2" is an image or annotator 2 of image "7".
/// @throws FileError if the folder holds none, or some files could belong to two images.
FilesByName find_ground_truth(const std::filesystem::path& folder,
                              const std::vector<std::string>& names);

/// Says whether the folder holds images beside their ground truth, such as a.tif and a_masks.tif.
bool has_images_beside_truth(const std::filesystem::path& folder);

struct NamedFile {
  std::filesystem::path file;
  std::filesystem::path name;  ///< The name is the stem, after any subfolders that the file is in.
};

/// Returns the file that goes with each input, such as its mask. That is `given` itself unless it
/// is a folder, and otherwise the file of the same name among those that `list` finds there.
/// @throws FileError that names every input that has none there, or several.
std::vector<std::filesystem::path> find_companions(const std::vector<NamedFile>& inputs,
                                                   const std::filesystem::path& given,
                                                   ListFolder list);

}  // namespace damascene::detail
