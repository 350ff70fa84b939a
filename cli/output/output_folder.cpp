#include "output_folder.hpp"

#include <algorithm>
#include <span>
#include <unordered_map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "../console.hpp"
#include "core/parallel.hpp"
#include "filesystem/file_bytes.hpp"
#include "io/georeference.hpp"

namespace damascene::cli {

namespace fs = std::filesystem;

namespace {

fs::path real_folder(const fs::path& folder) {
  std::error_code error;
  fs::path real = fs::weakly_canonical(fs::absolute(folder / ".", error), error);
  if (error) real = fs::absolute(folder / ".").lexically_normal();
  return real.has_filename() ? real : real.parent_path();
}

}  // namespace

void refuse_input(const fs::path& output, const fs::path& input) {
  throw UsageError(fmt::format("writing {} would replace the input {}; choose another output",
                               output.string(), input.string()));
}

void refuse_obstacles(const std::vector<std::string>& obstacles) {
  constexpr std::size_t max_named = 10;
  const std::size_t count = obstacles.size(), named = std::min(count, max_named);
  throw UsageError(
      fmt::format("{} in the way; choose another output, or give --overwrite to replace {}\n  {}{}",
                  count == 1 ? "1 file is" : fmt::format("{} files are", count),
                  count == 1 ? "it" : "them", fmt::join(std::span(obstacles).first(named), "\n  "),
                  count > named ? fmt::format("\n  and {} more", count - named) : ""));
}

void claim_named_file(const fs::path& path, const Paths& inputs) {
  std::error_code ignored;
  if (detail::is_standard_stream(path) || fs::is_other(path, ignored)) return;
  for (const fs::path& input : inputs) {
    if (detail::is_same_file(path, input)) refuse_input(path, input);
  }
  detail::require_writable(path.parent_path());
}

OutputFolder::OutputFolder(fs::path folder, const OutputOptions& options, int threads)
    : folder_(std::move(folder)),
      options_(options),
      threads_(threads),
      root_(real_folder(folder_)),
      record_(root_) {}

OutputFolder::~OutputFolder() {
  // A run that is refused leaves the folder exactly as it was.
  if (std::uncaught_exceptions() > 0) return;
  try {
    record_.close();
  } catch (const std::exception&) {
    return;  // The entries are all there, and the next run only has more to read.
  }
}

fs::path OutputFolder::resolved(const fs::path& path) {
  const fs::path folder = path.parent_path();
  const std::lock_guard lock(mutex_);
  fs::path& real = resolved_folders_[folder];
  if (real.empty()) real = real_folder(folder.empty() ? "." : folder);
  return real / path.filename();
}

fs::path OutputFolder::located(const fs::path& path) const {
  return root_ / path.lexically_relative(folder_);
}

std::vector<Record*> OutputFolder::records_above(const fs::path& located_path) {
  std::vector<Record*> records{&record_};
  const std::lock_guard lock(mutex_);
  for (fs::path folder = located_path; folder.has_relative_path();) {
    folder = folder.parent_path();
    if (folder == root_) continue;
    const auto [entry, is_new] = other_records_.try_emplace(folder);
    std::optional<Record>& record = entry->second;
    if (is_new && FileState(folder / record_name).kind != FileState::Kind::absent)
      record.emplace(folder);
    if (record) records.push_back(&*record);
  }
  return records;
}

std::vector<bool> OutputFolder::find_results_among(const Paths& files) {
  std::vector<bool> are_results(files.size());
  std::map<const Record*, std::set<Digest>> keys;
  const auto is_listed = [&](const Record& record, Digest key) {
    std::set<Digest>& listed = keys[&record];
    if (listed.empty()) {
      for (const fs::path& input : files) listed.insert(record.key_of(resolved(input)));
    }
    return listed.contains(key);
  };
  const std::string inside = root_ / "";
  for (std::size_t i = 0; i < files.size(); ++i) {
    const fs::path file = resolved(files[i]);
    for (Record* record : records_above(file)) {
      if (record == &record_ && !file.native().starts_with(inside)) continue;
      for (const Entry& entry : record->entries_of(file)) {
        if (are_results[i] || (record != &record_ && !is_listed(*record, entry.input_path)))
          continue;
        const FileState state(file);
        are_results[i] = state.kind == FileState::Kind::regular &&
                         (state.size == 0 || entry.content == record->content_of(file, state));
      }
    }
  }
  return are_results;
}

void OutputFolder::refuse_collisions(const std::vector<std::shared_ptr<Result>>& results) {
  std::unordered_map<std::string, const Result*> claimed;
  for (const std::shared_ptr<Result>& result : results) {
    for (const Output& output : result->plan_.outputs) {
      const auto [other, is_new] = claimed.emplace(resolved(output.path), result.get());
      if (is_new) continue;
      throw UsageError(
          fmt::format("{} and {} would both be written to {}; rename one, or run them separately",
                      other->second->plan_.input.paths.front().string(),
                      result->plan_.input.paths.front().string(), output.path.string()));
    }
  }
  // The image a-1 may lie beside the stack a, whose pages have such names.
  for (const std::shared_ptr<Result>& result : results) {
    const auto is_written = [&](const fs::path& path) { return claimed.contains(resolved(path)); };
    std::erase_if(result->plan_.dependents, is_written);
    std::erase_if(result->plan_.doubtful, is_written);
  }
}

std::vector<std::shared_ptr<Result>> OutputFolder::claim(std::vector<Plan> plans,
                                                         const Recipe& recipe) {
  recipe_ = recipe;
  std::vector<std::shared_ptr<Result>> results;
  results.reserve(plans.size());
  for (Plan& plan : plans) results.push_back(std::make_shared<Result>(*this, std::move(plan)));
  const auto is_ours = [&](std::size_t i) {
    return i % options_.shards == options_.shard % options_.shards;
  };
  std::vector<Result::Outlook> outlooks(results.size());
  if (!detail::is_standard_stream(folder_)) {
    const Index count = std::ssize(results);
    detail::parallel_for(threads_, count, [&](Index i) { results[i]->look_at_inputs(); });
    for (const std::shared_ptr<Result>& result : results) {
      for (const auto& [path, state] : result->inputs_) {
        if (state.kind != FileState::Kind::absent) inputs_.emplace(state.inode, path);
      }
    }
    for (const std::shared_ptr<Result>& result : results) {
      // The shell may have opened a file as stdin.
      if (result->plan_.input.piped) inputs_.emplace(FileState("/dev/stdin").inode, "on stdin");
    }
    refuse_collisions(results);
    detail::parallel_for(threads_, count, [&](Index i) {
      if (is_ours(i)) outlooks[i] = results[i]->look_ahead();
    });
  }

  std::vector<std::string> obstacles;
  Paths written;
  std::map<fs::path, Index> folders;  // Each is to get this many files.
  std::size_t unvouched = 0;
  for (std::size_t i = 0; i < results.size(); ++i) {
    std::ranges::move(outlooks[i].obstacles, std::back_inserter(obstacles));
    unvouched += outlooks[i].is_unvouched ? 1 : 0;
    if (!is_ours(i) || outlooks[i].is_done) results[i].reset();
    if (!results[i] || detail::is_standard_stream(folder_)) continue;
    for (const Output& output : results[i]->plan_.outputs) {
      ++folders[written.emplace_back(output.path).parent_path()];
      written.insert(written.end(), output.sidecars.begin(), output.sidecars.end());
    }
  }
  if (!obstacles.empty()) refuse_obstacles(obstacles);
  if (!folders.empty()) folders.try_emplace(folder_);
  for (const auto& [folder, files] : folders) {
    detail::require_writable(folder);
    if (!detail::may_hold_sidecars(folder, files)) folders_without_sidecars_.insert(folder);
  }
  detail::remove_partial_files(written);
  if (unvouched > 0) {
    print_warning(fmt::format(
        "could not vouch for the results of {} image{}, which have no record and were passed over; "
        "add --overwrite to make them anew",
        unvouched, unvouched == 1 ? "" : "s"));
  }
  return results;
}

}  // namespace damascene::cli
