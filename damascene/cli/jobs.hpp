// Which files a run reads and writes, settled before any work.
#pragma once
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "io/pairing.hpp"

namespace damascene::cli {

/// One image, and the files that go with it.
struct Job {
  std::filesystem::path input;
  /// What its results are called: the stem, after its way down from the folder that was given.
  std::filesystem::path name;
  std::filesystem::path edges;
  std::filesystem::path mask;
  std::filesystem::path seeds;
};

struct FileArguments {
  std::vector<std::string> inputs;
  std::string output;
  bool recursive = false;
  bool skip_existing = false;
  std::size_t shard = 0;  ///< Taken modulo `shards`.
  std::size_t shards = 1;
};

Job job_for(const std::filesystem::path& input);

/// Files as given, and each folder's images.
std::vector<Job> list_jobs(const FileArguments& arguments);

/// Describes a kind of file that goes with each image.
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

/// One result, under each of the names that it may get.
using Output = std::vector<std::filesystem::path>;
using OutputsOf = std::function<std::vector<Output>(const Job&)>;

/// Keeps the jobs of this shard that are still to be done.
/// @throws UsageError if two inputs would share an output, or an output would replace a file that
/// is read.
void select_jobs(std::vector<Job>& jobs, const FileArguments& arguments,
                 const OutputsOf& outputs_of);

}  // namespace damascene::cli
