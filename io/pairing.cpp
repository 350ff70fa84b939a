#include "io/pairing.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <damascene/geo.hpp>

#include "io/files.hpp"
#include "io/vector_labels.hpp"
#include "text/origin.hpp"
#include "truth_listing.hpp"

namespace damascene::detail {
namespace {

namespace fs = std::filesystem;

const std::vector<std::string_view> map_extensions{".bmp", ".jp2", ".mat", ".npy", ".pb",
                                                   ".pgm", ".png", ".tif", ".tiff"};

/// Returns "7" for "7_2", "7-2" and "7.2", and an empty string for a stem without such a number.
std::string without_annotator(const std::string& stem) {
  const std::size_t last = stem.find_last_not_of("0123456789");
  const bool numbered =
      last != std::string::npos && last + 1 < stem.size() && is_separator(stem[last]);
  return numbered ? stem.substr(0, last) : "";
}

/// Returns the length of a suffix such as "_mask" that all stems share, if they match inputs only
/// without it. Otherwise it returns 0.
std::size_t common_suffix_length(const std::vector<fs::path>& files, const FilesByName& inputs) {
  std::vector<std::string> stems(files.size());
  std::ranges::transform(files, stems.begin(), [](const fs::path& file) { return file.stem(); });
  const auto any_names_an_input = [&](std::size_t cut) {
    return std::ranges::any_of(stems, [&](const std::string& stem) {
      const std::string name = stem.substr(0, stem.size() - cut);
      return inputs.contains(name) || inputs.contains(without_annotator(name));
    });
  };
  if (stems.empty() || any_names_an_input(0)) return 0;
  const std::string_view first = stems.front();
  for (std::size_t length = 1; length < first.size(); ++length) {
    const std::string_view word = first.substr(first.size() - length);
    if (!std::ranges::all_of(stems, [&](const std::string& stem) { return stem.ends_with(word); }))
      break;
    if (is_separator(word.front()) && any_names_an_input(length)) return length;
  }
  return 0;
}

/// Only the inputs' names can tell "7_2", the image, from annotator 2 of image "7".
FilesByName match_ground_truth(const fs::path& folder, const std::vector<fs::path>& loose_files,
                               const FilesByName& inputs, Problems& problems,
                               bool is_beside_inputs = false) {
  FilesByName truth;
  std::map<std::string, fs::path> unnumbered;
  const auto claim = [&](const std::string& name, const fs::path& path, bool numbered) {
    if (truth.contains(name) && (!numbered || unnumbered.contains(name))) {
      problems.add(
          fmt::format("{} and {} may both be the ground truth of {}; keep one, or number them all",
                      truth.at(name).front().string(), path.string(), name));
    }
    if (!numbered) unnumbered.emplace(name, path);
    return std::back_inserter(truth[name]);
  };
  const std::size_t word_length = common_suffix_length(loose_files, inputs);
  // With further masks, as in a_mask and a_mask_1, the word is not at every name's end.
  const bool have_words =
      word_length == 0 && std::ranges::all_of(loose_files, [&](const fs::path& file) {
        return !inputs.contains(file.stem()) && !inputs.contains(without_annotator(file.stem())) &&
               without_truth_word(file.stem());
      });
  const auto stem_of = [&](const fs::path& file) {
    const std::string stem = file.stem();
    return have_words ? without_truth_word(stem).value_or(stem)
                      : stem.substr(0, stem.size() - word_length);
  };
  // Where the inputs' annotators are numbered, so are those of the images without an input.
  const bool are_numbered =
      std::ranges::none_of(loose_files,
                           [&](const fs::path& file) { return inputs.contains(stem_of(file)); }) &&
      std::ranges::any_of(loose_files, [&](const fs::path& file) {
        return inputs.contains(without_annotator(stem_of(file)));
      });
  const bool has_numbers = std::ranges::any_of(
      loose_files, [](const fs::path& file) { return !without_annotator(file.stem()).empty(); });
  for (const fs::path& file : loose_files) {
    const std::string stem = stem_of(file), image = without_annotator(stem);
    const bool numbered = !inputs.contains(stem) && !image.empty() &&
                          (are_numbered || inputs.contains(image)) &&
                          lower_case_extension(file) != ".mat";
    claim(numbered ? image : stem, file, numbered || (have_words && has_numbers)) = file;
  }
  for (const auto& [name, file] : unnumbered) {
    const std::string image = without_annotator(name);
    if (!truth.contains(image) || unnumbered.contains(image)) continue;
    problems.add(fmt::format(
        "{} may be the ground truth of {} or an annotator of {}; move one of these two away",
        file.string(), inputs.contains(name) ? inputs.at(name).front().string() : name,
        inputs.at(image).front().string()));
  }
  const bool has_images =
      !loose_files.empty() && !std::ranges::includes(loose_files, list_images(folder));
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    if (!entry.is_directory() || name.starts_with('.') || name == "__MACOSX") continue;
    // A folder of images may hold any other folders, such as that of the results.
    if ((is_beside_inputs || has_images) && !inputs.contains(name)) continue;
    const fs::path masks = entry.path() / "masks";
    const std::vector<fs::path> files = truth_files_in(is_folder(masks) ? masks : entry.path());
    if (!files.empty()) std::ranges::copy(files, claim(name, entry, false));
  }
  if (truth.empty() && is_beside_inputs) {
    throw_file_error(folder,
                     "an image cannot be its own ground truth, and no file beside the images is "
                     "named as such, like a_mask.png for a.png");
  }
  if (truth.empty())
    throw_file_error(folder, "the folder holds no ground truth (pictures, .mat or vector files)");
  return truth;
}

/// Names the images. Beside their ground truth they may all end in a word such as "_img".
FilesByName by_image_name(const std::vector<fs::path>& inputs,
                          const std::vector<fs::path>& beside) {
  FilesByName beginnings, named;
  for (const fs::path& file : beside) {
    const std::string stem = file.stem();
    for (const std::string& name : {stem, stem.substr(0, stem.find_last_of("_-."))})
      beginnings[name];
  }
  const std::size_t word_length = common_suffix_length(inputs, beginnings);
  for (const fs::path& file : inputs) {
    const std::string name = image_name(file);
    // Cellpose also leaves files that end in _flows, so then the images' word is not common to all.
    const bool has_word = !beside.empty() && name.ends_with("_img") && !beginnings.contains(name);
    named[name.substr(0, name.size() - (has_word ? 4 : word_length))].push_back(file);
  }
  return named;
}

DataSet pair_with_one_file(const std::vector<fs::path>& inputs, const fs::path& truth) {
  DataSet data_set{.shares_one_file = inputs.size() > 1};
  if (data_set.shares_one_file && !is_vector_file(truth)) {
    throw_file_error(truth,
                     "one picture cannot be the ground truth of several images; give a folder");
  }
  for (const fs::path& input : inputs) {
    if (data_set.shares_one_file && !read_georeference(input)) {
      throw_file_error(
          input,
          fmt::format("the image has no georeference, so {} cannot be laid on it", truth.string()));
    }
    data_set.images[input.filename()] = {input, {truth}};
  }
  return data_set;
}

DataSet pair_with_folder(const std::vector<fs::path>& inputs, const fs::path& folder,
                         const PairingOptions& options) {
  const bool is_one_folder = is_same_file(absolute(inputs.front()).parent_path(), folder);
  std::vector<fs::path> beside, images = inputs;
  if (is_one_folder) beside = truth_beside_images(folder);
  const bool is_beside_inputs = is_one_folder && !(options.are_maps && beside.empty());
  std::erase_if(images, [&](const fs::path& input) {
    return std::ranges::binary_search(beside, folder / input.filename());
  });
  FilesByName unpaired = by_image_name(images, beside);
  Problems problems;
  const FilesByName all =
      match_ground_truth(folder, is_beside_inputs ? beside : truth_files_in(folder), unpaired,
                         problems, is_beside_inputs);
  DataSet data_set;
  std::vector<std::string> missing;
  for (const auto& [name, truth] : all) {
    const auto found = unpaired.extract(name);
    if (!found) {
      missing.push_back(name);
    } else if (found.mapped().size() > 1) {
      problems.add(fmt::format("{} and {} are both for the image {}; keep one",
                               found.mapped()[0].string(), found.mapped()[1].string(), name));
    } else {
      data_set.images[name] = {found.mapped().front(), truth};
    }
  }
  if (!missing.empty() && (options.subset != true || missing.size() == all.size())) {
    const fs::path& first = all.at(missing.front()).front();
    const bool in_subfolder = !is_same_file(first.parent_path(), folder);
    problems.add(
        fmt::format("{} has no file named {}.* for {}{}{}", inputs.front().parent_path().string(),
                    missing.front(), (in_subfolder ? first.parent_path() : first).string(),
                    text_of_missing(missing, all.size(), options.subset.has_value()),
                    in_subfolder ? "; if that is a whole split, give it as the ground truth" : ""));
  }
  problems.throw_if_any();
  data_set.images_left_out = std::ssize(missing);
  if (!unpaired.empty()) {
    data_set.warnings.push_back(
        fmt::format("{} files, such as {}, have no ground truth and were left out", unpaired.size(),
                    unpaired.begin()->second.front().string()));
  }
  return data_set;
}

}  // namespace

std::string image_name(const fs::path& input) {
  const fs::path stem = input.stem();
  return lower_case_extension(input) == ".pb" && stem.extension() == ".thin" ? stem.stem() : stem;
}

std::vector<fs::path> predictions_in(const fs::path& folder) {
  std::vector<fs::path> files = list_files(folder, map_extensions);
  if (files.empty())
    throw_file_error(folder, fmt::format("the folder holds no predictions ({})",
                                         fmt::join(map_extensions, ", ")));
  return files;
}

std::vector<fs::path> maps_or_jpegs_in(const fs::path& folder) {
  const std::vector<fs::path> jpegs = list_files(folder, {".jpeg", ".jpg"});
  return jpegs.empty() || !list_files(folder, map_extensions).empty() ? predictions_in(folder)
                                                                      : jpegs;
}

std::vector<fs::path> pictures_in(const fs::path& folder) {
  return list_images(folder, {".npy"});
}

DataSet pair_files(const std::vector<fs::path>& inputs, const fs::path& ground_truth,
                   const PairingOptions& options) {
  std::error_code ignored;
  DataSet data_set = is_regular_file(ground_truth, ignored)
                         ? pair_with_one_file(inputs, ground_truth)
                         : pair_with_folder(inputs, ground_truth, options);
  for (const auto& [name, files] : data_set.images) {
    for (const fs::path& truth : files.ground_truth) {
      if (!is_same_file(files.input, truth)) continue;
      if (!options.are_maps) throw_file_error(truth, "an image cannot be its own ground truth");
      data_set.warnings.push_back(
          fmt::format("{} is its own ground truth, so its score says nothing", truth.string()));
      return data_set;
    }
  }
  return data_set;
}

FilesByName find_ground_truth(const fs::path& folder, const std::vector<std::string>& names) {
  FilesByName inputs;
  for (const std::string& name : names) inputs[name] = {name};
  Problems problems;
  FilesByName truth = match_ground_truth(folder, truth_files_in(folder), inputs, problems);
  problems.throw_if_any();
  return truth;
}

bool has_images_beside_truth(const fs::path& folder) {
  return !list_images(folder).empty() && !truth_beside_images(folder).empty();
}

std::vector<fs::path> find_companions(const std::vector<NamedFile>& inputs, const fs::path& given,
                                      ListFolder list) {
  std::vector<fs::path> companions(inputs.size(), given);
  if (!is_folder(given)) return companions;
  std::set<fs::path> subfolders;
  for (const NamedFile& input : inputs) subfolders.insert(input.name.parent_path());
  std::multimap<fs::path, fs::path> by_name;
  for (const fs::path& subfolder : subfolders) {
    for (const fs::path& file : list(subfolder.empty() ? given : given / subfolder))
      by_name.emplace(subfolder / image_name(file), file);
  }
  Problems problems;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (const std::size_t count = by_name.count(inputs[i].name); count == 1) {
      companions[i] = by_name.find(inputs[i].name)->second;
    } else {
      problems.add(fmt::format("{}: {} is named like {}", given.string(),
                               count == 0 ? "no file" : "more than one file",
                               inputs[i].file.string()));
    }
  }
  problems.throw_if_any();
  return companions;
}

}  // namespace damascene::detail
