#include "jobs.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "console.hpp"
#include "core/parallel.hpp"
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

struct Listing {
  std::vector<Job> jobs;
  std::vector<fs::path> passed_over;

  void add_folder(const fs::path& folder, const fs::path& way) {
    const std::vector<fs::path> images = list_images(folder);
    for (const fs::path& image : images) jobs.push_back({image, way / image.stem()});
    std::ranges::copy(detail::files_passed_over(folder, images), std::back_inserter(passed_over));
  }

  std::string text_of_passed_over() const {
    const std::string first = passed_over.front().string();
    return passed_over.size() == 1
               ? fmt::format("1 file was passed over: {}", first)
               : fmt::format("{} files were passed over, such as {}", passed_over.size(), first);
  }
};

/// Adds a job for each image in or below `folder`. `avoided` holds the output folder and the
/// ancestors, to which a link may lead back.
void add_tree(const fs::path& folder, const fs::path& way, std::set<fs::path> avoided,
              Listing& listing) {
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  // An unreadable folder becomes a job that fails like a bad file.
  if (error) return listing.jobs.push_back({folder, way / "unreadable"});
  listing.add_folder(folder, way);
  avoided.insert(identity_of(folder));
  std::set<fs::path> subfolders;
  for (const fs::directory_entry& entry : entries) {
    if (entry.is_directory(error) && !entry.path().filename().string().starts_with('.') &&
        !avoided.contains(identity_of(entry))) {
      subfolders.insert(entry);
    }
  }
  for (const fs::path& subfolder : subfolders)
    add_tree(subfolder, way / subfolder.filename(), avoided, listing);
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

[[noreturn]] void refuse_several_on_stdout() {
  throw UsageError("-o - takes one result of one image; give a folder for more");
}

void find_pages(Job& job) {
  std::error_code ignored;
  // A pipe cannot be tried again, so its failure ends the run.
  if (detail::is_standard_stream(job.input) || is_fifo(job.input, ignored))
    job.pipe.emplace(job.input);
  try {
    const detail::FileSource source = job.open();
    if (detail::count_pages(source) == 1) return;
    const std::vector<Shape<2>> sizes = detail::page_sizes(source);
    job.pages = std::ssize(sizes);
    job.pages_are_alike = std::ranges::count(sizes, sizes.front()) == job.pages;
  } catch (const FileError&) {
    return;  // The job fails in its turn, as any bad file's does.
  }
}

std::vector<Job> each_page(const Job& job) {
  std::vector<Job> pages(job.pages, job);
  for (Index page = 0; page < job.pages; ++page) pages[page].page = page + 1;
  return pages;
}

/// Pages that are written as one stack share that output.
std::vector<Output> outputs_of_all_pages(const Job& job, const OutputsOf& outputs_of_page) {
  std::set<Output> outputs;
  for (const Job& page : each_page(job)) {
    for (Output& output : outputs_of_page(page)) outputs.insert(std::move(output));
  }
  return {outputs.begin(), outputs.end()};
}

}  // namespace

fs::path Job::page_name() const {
  if (pages == 1) return name;
  return fmt::format("{}-{:0{}}", name.string(), page, std::to_string(pages).size());
}

std::string Job::title() const {
  return pages == 1 ? input.string() : fmt::format("{}, page {}", input.string(), page);
}

Job job_for(const fs::path& input) {
  return {input, detail::is_standard_stream(input) ? "stdin" : input.stem()};
}

std::vector<Job> list_jobs(const FileArguments& arguments, const SharedOptions& shared) {
  Listing listing;
  for (const fs::path input : arguments.inputs) {
    const std::size_t before = listing.jobs.size();
    if (!is_folder(input)) {
      listing.jobs.push_back(job_for(input));
    } else if (arguments.recursive) {
      add_tree(input, {}, {identity_of(arguments.output)}, listing);
    } else {
      listing.add_folder(input, {});
    }
    if (listing.jobs.size() > before) continue;
    detail::throw_file_error(
        input,
        fmt::format("the folder holds no images{}{}",
                    arguments.recursive ? "" : "; --recursive looks in its subfolders",
                    listing.passed_over.empty() ? "" : "; " + listing.text_of_passed_over()));
  }
  if (detail::is_standard_stream(arguments.output) && listing.jobs.size() > 1)
    refuse_several_on_stdout();
  if (!listing.passed_over.empty() && !shared.quiet) print_note(listing.text_of_passed_over());
  if (!shared.photo.page) {
    detail::parallel_for(thread_count(shared), std::ssize(listing.jobs),
                         [&](Index index) { find_pages(listing.jobs[index]); });
  }
  return std::move(listing.jobs);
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
                 const OutputsOf& outputs_of_page, bool can_stack) {
  const OutputsOf outputs_of = [&](const Job& job) {
    return job.pages == 1 ? outputs_of_page(job) : outputs_of_all_pages(job, outputs_of_page);
  };
  const bool to_stdout = detail::is_standard_stream(arguments.output);
  if (to_stdout && outputs_of_page(jobs.front()).size() > 1) refuse_several_on_stdout();
  if (to_stdout && jobs.front().pages > 1 && !(can_stack && jobs.front().makes_stack())) {
    throw UsageError(
        fmt::format("{} is a stack of {} pages, and -o - takes one result; give a folder, --pages "
                    "N, or a format that holds stacks",
                    jobs.front().input.string(), jobs.front().pages));
  }
  if (!to_stdout && arguments.skip_existing) drop_finished_results(jobs, outputs_of);
  if (!to_stdout) refuse_collisions(jobs, outputs_of);

  std::vector<Job> selected;
  std::vector<fs::path> redone;
  std::set<fs::path> folders;
  for (std::size_t index = arguments.shard % arguments.shards; index < jobs.size();
       index += arguments.shards) {
    const std::vector<Output> outputs = to_stdout ? std::vector<Output>() : outputs_of(jobs[index]);
    if (arguments.skip_existing && !to_stdout && std::ranges::all_of(outputs, is_written)) continue;
    for (const Output& output : outputs) {
      folders.insert(output.front().parent_path());
      if (arguments.skip_existing) redone.insert(redone.end(), output.begin(), output.end());
    }
    std::ranges::move(each_page(jobs[index]), std::back_inserter(selected));
  }
  for (const fs::path& folder : folders) detail::require_writable(folder);
  detail::remove_partial_files(redone);
  jobs = std::move(selected);
}

}  // namespace damascene::cli
