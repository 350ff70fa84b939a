#include "jobs.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "console.hpp"
#include "io/files.hpp"
#include "io/pairing.hpp"

namespace damascene::cli {

namespace fs = std::filesystem;
using detail::is_folder;
using detail::list_images;

namespace {

/// Returns a path that is the same for all spellings of a file, symbolic links included.
fs::path identity_of(const fs::path& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : resolved;
}

/// Adds a job for each image in or below `folder`. `avoided` holds the output folder and the
/// ancestors, to which a link may lead back.
void add_tree(const fs::path& folder, const fs::path& way, std::set<fs::path> avoided,
              std::vector<Job>& jobs) {
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  // An unreadable folder becomes a job that fails like a bad file.
  if (error) return jobs.push_back({folder, way / "unreadable"});
  for (const fs::path& image : list_images(folder)) jobs.push_back({image, way / image.stem()});
  avoided.insert(identity_of(folder));
  std::set<fs::path> subfolders;
  for (const fs::directory_entry& entry : entries) {
    if (entry.is_directory(error) && !entry.path().filename().string().starts_with('.') &&
        !avoided.contains(identity_of(entry))) {
      subfolders.insert(entry);
    }
  }
  for (const fs::path& subfolder : subfolders)
    add_tree(subfolder, way / subfolder.filename(), avoided, jobs);
}

void refuse_collisions(const std::vector<Job>& jobs, const OutputsOf& outputs_of) {
  std::map<fs::path, fs::path> read;
  for (const Job& job : jobs) {
    for (const fs::path& file : {job.input, job.edges, job.mask, job.seeds}) {
      if (!file.empty()) read.emplace(identity_of(file), file);
    }
  }
  std::map<fs::path, fs::path> written;
  const auto claim = [&](const fs::path& path, const fs::path& input) {
    const fs::path identity = identity_of(path);
    if (const auto replaced = read.find(identity); replaced != read.end()) {
      throw UsageError(
          fmt::format("the map of {} would replace the input {}; choose another output folder",
                      input.string(), replaced->second.string()));
    }
    if (const auto [other, is_new] = written.emplace(identity, input); !is_new) {
      throw UsageError(
          fmt::format("{} and {} would both be written to {}; rename one, or run them separately",
                      other->second.string(), input.string(), path.string()));
    }
  };
  for (const Job& job : jobs) {
    for (const Output& output : outputs_of(job)) {
      for (const fs::path& path : output) claim(path, job.input);
    }
  }
}

bool is_written(const Output& output) {
  std::error_code ignored;
  return std::ranges::any_of(
      output, [&](const fs::path& path) { return fs::is_regular_file(path, ignored); });
}

/// Drops inputs that are finished results, which a resumed run would otherwise take for images.
void drop_finished_results(std::vector<Job>& jobs, const OutputsOf& outputs_of) {
  std::set<fs::path> results;
  for (const Job& job : jobs) {
    const std::vector<Output> outputs = outputs_of(job);
    if (!std::ranges::all_of(outputs, is_written)) continue;
    for (const Output& output : outputs) {
      for (const fs::path& path : output) {
        if (identity_of(path) != identity_of(job.input)) results.insert(identity_of(path));
      }
    }
  }
  std::erase_if(jobs, [&](const Job& job) { return results.contains(identity_of(job.input)); });
}

}  // namespace

Job job_for(const fs::path& input) {
  return {input, detail::is_standard_stream(input) ? "stdin" : input.stem()};
}

std::vector<Job> list_jobs(const FileArguments& arguments) {
  std::vector<Job> jobs;
  for (const fs::path input : arguments.inputs) {
    const std::size_t before = jobs.size();
    if (!is_folder(input)) {
      jobs.push_back(job_for(input));
    } else if (arguments.recursive) {
      add_tree(input, {}, {identity_of(arguments.output)}, jobs);
    } else {
      std::ranges::transform(list_images(input), std::back_inserter(jobs), job_for);
    }
    if (jobs.size() > before) continue;
    detail::throw_file_error(
        input, arguments.recursive
                   ? "the folder holds no images"
                   : "the folder holds no images; --recursive looks in its subfolders");
  }
  return jobs;
}

void find_companions(std::vector<Job>& jobs, fs::path Job::*companion, const fs::path& given,
                     const CompanionKind& kind) {
  if (!given.empty() && !is_folder(given) && jobs.size() > 1 && !kind.one_serves_all) {
    throw UsageError(fmt::format("{} needs a folder for several images, and {} is none", kind.flag,
                                 given.string()));
  }
  std::vector<detail::NamedFile> inputs;
  inputs.reserve(jobs.size());
  for (const Job& job : jobs) inputs.push_back({job.input, job.name});
  const std::vector<fs::path> found = detail::find_companions(inputs, given, kind.list);
  for (std::size_t i = 0; i < jobs.size(); ++i) jobs[i].*companion = found[i];
}

void select_jobs(std::vector<Job>& jobs, const FileArguments& arguments,
                 const OutputsOf& outputs_of) {
  const bool to_stdout = detail::is_standard_stream(arguments.output);
  if (to_stdout && (jobs.size() > 1 || outputs_of(jobs.front()).size() > 1))
    throw UsageError("-o - takes one result of one image; give a folder for more");
  if (!to_stdout && arguments.skip_existing) drop_finished_results(jobs, outputs_of);
  if (!to_stdout) refuse_collisions(jobs, outputs_of);

  std::vector<Job> selected;
  std::vector<fs::path> redone;
  for (std::size_t index = arguments.shard % arguments.shards; index < jobs.size();
       index += arguments.shards) {
    if (arguments.skip_existing && !to_stdout) {
      const std::vector<Output> outputs = outputs_of(jobs[index]);
      if (std::ranges::all_of(outputs, is_written)) continue;
      for (const Output& output : outputs)
        redone.insert(redone.end(), output.begin(), output.end());
    }
    selected.push_back(std::move(jobs[index]));
  }
  detail::remove_partial_files(redone);
  jobs = std::move(selected);
}

}  // namespace damascene::cli
