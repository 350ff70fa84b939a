#include "jobs.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "console.hpp"
#include "core/parallel.hpp"
#include "io/files.hpp"
#include "io/pairing.hpp"
#include "io/photo.hpp"

namespace damascene::cli {

namespace fs = std::filesystem;
using detail::is_folder;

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
    const std::vector<fs::path> files = detail::list_files(folder, {});
    const std::vector<fs::path> images = detail::images_among(files);
    for (const fs::path& image : images) jobs.push_back({image, way / image.stem()});
    std::ranges::copy(detail::files_passed_over(files, images), std::back_inserter(passed_over));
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

template <class T>
void drop_jobs(std::vector<T>& jobs, const std::vector<bool>& drops) {
  std::vector<T> kept;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (!drops[i]) kept.push_back(std::move(jobs[i]));
  }
  jobs = std::move(kept);
}

void drop_recorded_results(std::vector<Job>& jobs, OutputFolder& folder) {
  if (std::ranges::all_of(jobs, &Job::is_named)) return;
  Paths inputs(jobs.size());
  std::ranges::transform(jobs, inputs.begin(), &Job::input);
  std::vector<bool> drops = folder.find_results_among(inputs);
  for (std::size_t i = 0; i < jobs.size(); ++i) drops[i] = drops[i] && !jobs[i].is_named;
  // If there are only results, they are meant as images.
  if (std::ranges::count(drops, false) > 0) drop_jobs(jobs, drops);
}

/// A resumed run would otherwise take results without a record for images.
void drop_other_results(std::vector<Job>& jobs, std::vector<Plan>& plans) {
  std::map<std::string, std::vector<std::size_t>> by_name;
  for (std::size_t i = 0; i < jobs.size(); ++i) by_name[jobs[i].input.filename()].push_back(i);
  std::vector<bool> drops(jobs.size());
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    for (const Output& output : plans[i].outputs) {
      const auto namesakes = by_name.find(output.path.filename());
      if (namesakes == by_name.end()) continue;
      for (const std::size_t other : namesakes->second) {
        if (other != i && detail::is_same_file(output.path, jobs[other].input)) drops[other] = true;
      }
    }
  }
  drop_jobs(jobs, drops);
  drop_jobs(plans, drops);
}

[[noreturn]] void refuse_several_on_stdout() {
  throw UsageError("-o - takes one result of one image; give a folder for more");
}

/// Asking for each image's sidecars takes more system calls than reading and writing it does.
void rule_out_sidecars(std::vector<Job>& jobs) {
  // System calls are much of a small image's time, so one listing rules out a folder's sidecars.
  std::map<std::string, std::vector<Job*>> by_folder;
  for (Job& job : jobs) by_folder[job.input.parent_path()].push_back(&job);
  for (const auto& [folder, its_jobs] : by_folder) {
    if (detail::may_hold_sidecars(folder, std::ssize(its_jobs))) continue;
    for (Job* job : its_jobs) job->sidecars_in_folder = detail::FileSource::Sidecars::none;
  }
}

void read_headers(Job& job, bool finds_pages) {
  std::error_code ignored;
  // A pipe cannot be tried again, so its failure ends the run.
  if (detail::is_standard_stream(job.input) || job.input == "/dev/stdin" ||
      is_fifo(job.input, ignored))
    job.pipe.emplace(job.input);
  try {
    const detail::FileSource source = job.open();
    job.sidecars = detail::sidecars_of(source);
    job.is_geotiff = job.sidecars.is_georeferenced && detail::is_tiff(source);
    if (!finds_pages || detail::count_pages(source) == 1) return;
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

Plan plan_of(const Job& job, const SharedOptions& shared, const JobFiles& files) {
  Plan plan{{.paths = {job.input}, .companions = job.sidecars.files}};
  Input& input = plan.input;
  if (job.pipe) {
    input.piped = job.pipe->whole();
  } else {
    input.files = {job.input};
  }
  for (const fs::path& file : {job.edges, job.mask, job.seeds, model_file_of(shared)}) {
    if (!file.empty()) input.companions.push_back(file);
  }
  std::set<fs::path> named;
  for (const Job& page : each_page(job)) {
    for (Output& output : files.outputs_of(page)) {
      if (named.insert(output.path).second) plan.outputs.push_back(std::move(output));
    }
  }
  if (files.complete) files.complete(job, plan);
  return plan;
}

}  // namespace

fs::path Job::page_name() const {
  if (pages == 1) return name;
  return fmt::format("{}-{:0{}}", name.string(), page, std::to_string(pages).size());
}

std::string Job::title() const {
  return pages == 1 ? input.string() : fmt::format("{}, page {}", input.string(), page);
}

Output Job::output_at(const fs::path& path, MapFormat format) const {
  return {path, sidecars.is_georeferenced ? detail::sidecars_for(path, format) : Paths()};
}

Job job_for(const fs::path& input) {
  return {input, detail::is_standard_stream(input) ? "stdin" : input.stem()};
}

std::vector<Job> list_jobs(const FileArguments& arguments, const SharedOptions& shared,
                           OutputFolder& folder, const std::function<void(std::size_t)>& on_count) {
  Listing listing;
  for (const fs::path input : arguments.inputs) {
    const std::size_t before = listing.jobs.size();
    if (!is_folder(input)) {
      listing.jobs.emplace_back(job_for(input)).is_named = true;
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
  if (on_count) on_count(listing.jobs.size());
  drop_recorded_results(listing.jobs, folder);
  rule_out_sidecars(listing.jobs);
  detail::parallel_for(thread_count(shared), std::ssize(listing.jobs),
                       [&](Index index) { read_headers(listing.jobs[index], !shared.photo.page); });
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
                 const SharedOptions& shared, OutputFolder& folder, const JobFiles& files) {
  const bool to_stdout = detail::is_standard_stream(arguments.output);
  if (to_stdout && files.outputs_of(jobs.front()).size() > 1) refuse_several_on_stdout();
  if (to_stdout && jobs.front().pages > 1 && !(files.can_stack && jobs.front().makes_stack())) {
    throw UsageError(
        fmt::format("{} is a stack of {} pages, and -o - takes one result; give a folder, --pages "
                    "N, or a format that holds stacks",
                    jobs.front().input.string(), jobs.front().pages));
  }
  std::vector<Plan> plans;
  plans.reserve(jobs.size());
  for (const Job& job : jobs) plans.push_back(plan_of(job, shared, files));
  if (arguments.writing.skip_existing && !arguments.writing.overwrite)
    drop_other_results(jobs, plans);

  const std::vector<std::shared_ptr<Result>> results = folder.claim(std::move(plans), files.recipe);
  std::vector<Job> selected;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    jobs[i].result = results[i];
    if (results[i]) std::ranges::move(each_page(jobs[i]), std::back_inserter(selected));
  }
  jobs = std::move(selected);
}

}  // namespace damascene::cli
