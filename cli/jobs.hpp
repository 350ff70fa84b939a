// These functions settle which files a run reads and writes, before any work starts.
#pragma once
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "io/georeference.hpp"
#include "io/pairing.hpp"
#include "output/output_folder.hpp"
#include "shared_options.hpp"

namespace damascene::cli {

/// A `Job` names one image and the files that go with it.
struct Job {
  std::filesystem::path input;
  /// The results get this name: the image's stem, after its subfolders below the given folder.
  std::filesystem::path name;
  bool is_named = false;  ///< The user named the image, and not its folder.
  std::filesystem::path edges;
  std::filesystem::path mask;
  std::filesystem::path seeds;
  /// A stack of this many pages has one job for each `page`, counted from 1.
  Index pages = 1;
  Index page = 1;
  bool pages_are_alike = true;  ///< They have one size, so their results can make a stack.
  /// A pipe can be read only once, so its bytes are kept.
  std::optional<detail::FileSource> pipe;
  detail::FileSource::Sidecars sidecars_in_folder = detail::FileSource::Sidecars::possible;
  detail::ImageSidecars sidecars;
  bool is_geotiff = false;
  /// The pages of a stack share their result. A job that writes nothing has none.
  std::shared_ptr<Result> result;

  detail::FileSource open() const {
    return pipe ? *pipe : detail::FileSource(input, sidecars_in_folder);
  }
  /// Says whether the results of all pages go into one file, where the format has stacks.
  bool makes_stack() const { return pages > 1 && pages_are_alike; }
  /// Returns `name`, with the page's number if the image is one of several.
  std::filesystem::path page_name() const;
  /// Returns the image's name in messages.
  std::string title() const;
  /// Describes a picture or a map of this image, with the sidecars that it may get.
  Output output_at(const std::filesystem::path& path, MapFormat format) const;
};

struct FileArguments {
  std::vector<std::string> inputs;
  std::string output;
  bool recursive = false;
  OutputOptions writing;
};

Job job_for(const std::filesystem::path& input);

/// Returns a job for each given file, and for each image in the given folders. It says how many
/// other files those hold. The results that lie among the images are no images. `on_count` learns
/// how many there are before any is opened.
std::vector<Job> list_jobs(const FileArguments& arguments, const SharedOptions& shared,
                           OutputFolder& folder,
                           const std::function<void(std::size_t)>& on_count = {});

/// A `CompanionKind` describes a kind of file that goes with each image, such as its mask.
struct CompanionKind {
  const char* flag;
  detail::ListFolder list;
  bool one_serves_all = false;
};
inline constexpr CompanionKind mask_files{"--mask", detail::pictures_in, true};
inline constexpr CompanionKind edge_files{"--edges", detail::predictions_in};
inline constexpr CompanionKind seed_files{"--seeds", detail::pictures_in};

/// Sets each job's `companion`. `given` is empty for none, a file, or a folder of files named like
/// the jobs.
/// @throws FileError that names every input that has none there, or several.
void find_companions(std::vector<Job>& jobs, std::filesystem::path Job::*companion,
                     const std::filesystem::path& given, const CompanionKind& kind);

/// Returns the files of one page. A file that holds all pages is named for each of them.
using OutputsOf = std::function<std::vector<Output>(const Job&)>;

/// A `JobFiles` says which files a command has for each job.
struct JobFiles {
  Recipe recipe;
  OutputsOf outputs_of;
  bool can_stack = false;  ///< The first output of a stack is one file.
  /// If this is set, it adds the dependents to a whole image's plan.
  std::function<void(const Job&, Plan&)> complete;
};

/// Keeps the jobs of this shard that are still to be done, gives them their results, and gives
/// each page its own job. It throws what `OutputFolder::claim` does.
void select_jobs(std::vector<Job>& jobs, const FileArguments& arguments,
                 const SharedOptions& shared, OutputFolder& folder, const JobFiles& files);

}  // namespace damascene::cli
