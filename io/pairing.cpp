#include "io/pairing.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/origin.hpp"
#include "io/files.hpp"

namespace damascene::detail {
namespace {

namespace fs = std::filesystem;

const std::vector<std::string_view> map_extensions{".bmp", ".jp2", ".mat", ".npy", ".pb",
                                                   ".pgm", ".png", ".tif", ".tiff"};

/// Lists the ground truth files, and adds the pictures in unsuitable formats to `passed_over`.
std::vector<fs::path> truth_files_in(const fs::path& folder, std::vector<fs::path>& passed_over) {
  std::ranges::copy(list_files(folder, {".gif", ".jpeg", ".jpg", ".ppm", ".webp"}),
                    std::back_inserter(passed_over));
  return list_files(folder,
                    {".bmp", ".jp2", ".mat", ".npy", ".pbm", ".pgm", ".png", ".tif", ".tiff"});
}

bool is_separator(char letter) {
  return letter == '_' || letter == '-' || letter == '.';
}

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

std::string text_of_passed_over(const std::vector<fs::path>& pictures) {
  return fmt::format("{} pictures, such as {}, were not read as ground truth: save such as PNG",
                     pictures.size(), pictures.front().string());
}

/// Only the inputs' names can tell "7_2", the image, from annotator 2 of image "7".
FilesByName match_ground_truth(const fs::path& folder, const FilesByName& inputs,
                               Problems& problems, std::vector<fs::path>& passed_over,
                               const std::vector<std::string_view>& also = {}) {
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
  // The other kinds serve only where there are no pictures, which are often drawn from them.
  std::vector<fs::path> loose_files = truth_files_in(folder, passed_over);
  if (loose_files.empty() && !also.empty()) loose_files = list_files(folder, also);
  const std::size_t word_length = common_suffix_length(loose_files, inputs);
  for (const fs::path& file : loose_files) {
    std::string stem = file.stem().string();
    stem.resize(stem.size() - word_length);
    const bool numbered = !inputs.contains(stem) && inputs.contains(without_annotator(stem)) &&
                          lower_case_extension(file) != ".mat";
    claim(numbered ? without_annotator(stem) : stem, file, numbered) = file;
  }
  for (const auto& [name, file] : unnumbered) {
    const std::string image = without_annotator(name);
    if (!truth.contains(image) || unnumbered.contains(image)) continue;
    problems.add(fmt::format(
        "{} may be the ground truth of {} or an annotator of {}; move one of these two away",
        file.string(), inputs.contains(name) ? inputs.at(name).front().string() : name,
        inputs.at(image).front().string()));
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    if (!entry.is_directory() || name.starts_with('.') || name == "__MACOSX") continue;
    const std::vector<fs::path> files = truth_files_in(entry, passed_over);
    if (!files.empty()) std::ranges::copy(files, claim(name, entry, false));
  }
  if (truth.empty()) {
    throw_file_error(folder,
                     "the folder holds no ground truth (.mat files or PNG boundary maps)" +
                         (passed_over.empty() ? "" : "; " + text_of_passed_over(passed_over)));
  }
  return truth;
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
                   const std::vector<std::string_view>& also) {
  FilesByName unpaired;
  for (const fs::path& file : inputs) unpaired[image_name(file)].push_back(file);
  Problems problems;
  std::vector<fs::path> passed_over;
  DataSet data_set;
  for (const auto& [name, truth] :
       match_ground_truth(ground_truth, unpaired, problems, passed_over, also)) {
    const auto found = unpaired.extract(name);
    if (!found) {
      const bool in_subfolder = !equivalent(truth.front().parent_path(), ground_truth);
      problems.add(fmt::format(
          "{} has no file named {}.* for {}{}", inputs.front().parent_path().string(), name,
          (in_subfolder ? truth.front().parent_path() : truth.front()).string(),
          in_subfolder ? "; if that is a whole split, give it as the ground truth" : ""));
    } else if (found.mapped().size() > 1) {
      problems.add(fmt::format("{} and {} are both for the image {}; keep one",
                               found.mapped()[0].string(), found.mapped()[1].string(), name));
    } else {
      data_set.images[name] = {found.mapped().front(), truth};
    }
  }
  problems.throw_if_any();
  if (!unpaired.empty()) {
    data_set.warnings.push_back(
        fmt::format("{} files, such as {}, have no ground truth and were left out", unpaired.size(),
                    unpaired.begin()->second.front().string()));
  }
  if (!passed_over.empty()) data_set.warnings.push_back(text_of_passed_over(passed_over));
  return data_set;
}

FilesByName find_ground_truth(const fs::path& folder, const std::vector<std::string>& names,
                              std::vector<std::string>& warnings) {
  FilesByName inputs;
  for (const std::string& name : names) inputs[name] = {name};
  Problems problems;
  std::vector<fs::path> passed_over;
  FilesByName truth = match_ground_truth(folder, inputs, problems, passed_over);
  problems.throw_if_any();
  if (!passed_over.empty()) warnings.push_back(text_of_passed_over(passed_over));
  return truth;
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
