#include "io/files.hpp"

#include <algorithm>
#include <locale>
#include <set>

namespace damascene::detail {

namespace fs = std::filesystem;

namespace {

/// Within one folder this is the order of paths, which takes far longer to find by their parts.
bool precedes_in_folder(const fs::path& a, const fs::path& b) {
  return a.native() < b.native();
}

bool has_extension_in(const fs::path& file, const std::vector<std::string_view>& extensions) {
  return std::ranges::count(extensions, lower_case_extension(file)) > 0;
}

}  // namespace

std::string lower_case_extension(const fs::path& path) {
  std::string extension = path.extension().string();
  for (char& letter : extension) letter = std::tolower(letter, std::locale::classic());
  return extension;
}

bool has_tiff_extension(const fs::path& path) {
  return lower_case_extension(path).starts_with(".tif");
}

std::vector<fs::path> list_files(const fs::path& folder,
                                 const std::vector<std::string_view>& extensions) {
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  if (error) throw_file_error(folder, "the folder cannot be read: " + error.message());
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : entries) {
    if (entry.is_directory(error) || entry.path().filename().string().starts_with('.')) continue;
    if (extensions.empty() || has_extension_in(entry, extensions)) files.push_back(entry);
  }
  std::ranges::sort(files, precedes_in_folder);
  return files;
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return !is_standard_stream(path) && fs::is_directory(path, ignored);
}

std::vector<fs::path> images_among(const std::vector<fs::path>& files,
                                   const std::vector<std::string_view>& also) {
  const auto with = [&](const std::vector<std::string_view>& extensions) {
    std::vector<fs::path> found;
    std::ranges::copy_if(files, std::back_inserter(found),
                         [&](const fs::path& file) { return has_extension_in(file, extensions); });
    return found;
  };
  std::vector<std::string_view> extensions{".bmp", ".jpeg", ".jpg", ".pbm",  ".pgm", ".png",
                                           ".pnm", ".ppm",  ".tif", ".tiff", ".webp"};
  extensions.insert(extensions.end(), also.begin(), also.end());
  std::vector<fs::path> images = with(extensions);
  if (images.size() == files.size()) return images;
  std::set<std::string> stems;
  for (const fs::path& image : images) stems.insert(image.stem());
  // Phones export a HEIC with its JPEG, so these rarer formats give way to a file of the same name.
  for (const auto& rarer : {std::vector<std::string_view>{".btf", ".jfif", ".jpe"},
                            {".avif", ".heic", ".heif", ".j2k", ".jp2"}}) {
    for (const fs::path& image : with(rarer)) {
      if (stems.insert(image.stem()).second) images.push_back(image);
    }
  }
  std::ranges::sort(images, precedes_in_folder);
  return images;
}

std::vector<fs::path> list_images(const fs::path& folder,
                                  const std::vector<std::string_view>& also) {
  return images_among(list_files(folder, {}), also);
}

std::vector<fs::path> files_passed_over(const std::vector<fs::path>& files,
                                        const std::vector<fs::path>& images) {
  std::vector<fs::path> others;
  std::ranges::set_difference(files, images, std::back_inserter(others), precedes_in_folder);
  const std::set<std::string> sidecars{".bpw", ".j2w",  ".jgw", ".jpgw", ".msk",  ".ovr", ".pgw",
                                       ".pmw", ".pngw", ".prj", ".tfw",  ".tifw", ".wld"};
  std::erase_if(others, [&](const fs::path& file) {
    return sidecars.contains(lower_case_extension(file)) || file.string().ends_with(".aux.xml");
  });
  return others;
}

std::vector<fs::path> images_in(const fs::path& folder) {
  std::vector<fs::path> images = list_images(folder);
  if (images.empty()) throw_file_error(folder, "the folder holds no images");
  return images;
}

}  // namespace damascene::detail
