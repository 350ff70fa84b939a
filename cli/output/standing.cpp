// This file tells whose a file is, and so whether a result may replace it.
#include <algorithm>

#include <fmt/format.h>

#include "../console.hpp"
#include "filesystem/file_bytes.hpp"
#include "io/georeference.hpp"
#include "output_folder.hpp"

namespace damascene::cli {

namespace fs = std::filesystem;

void Result::look_at_inputs() {
  for (const Paths* files : {&plan_.input.files, &plan_.input.companions}) {
    for (const fs::path& file : *files) inputs_.emplace_back(file, FileState(file));
  }
}

Digest Result::content_of_inputs(std::size_t first, std::size_t last) {
  // A run may need only one page of such a file, so it is known by its stamp alone.
  constexpr std::uint64_t largest_read = 1 << 30;
  Digest digest = empty_digest;
  for (std::size_t i = first; i < last; ++i) {
    const auto& [path, state] = inputs_[i];
    // The run may have read either version of a file that has changed since it began.
    const FileState now(path);
    Digest content = combined(state.stamp, now.stamp);
    if (state.kind == FileState::Kind::regular && state.size <= largest_read &&
        now.stamp == state.stamp) {
      try {
        content = folder_.record_.content_of(folder_.resolved(path), state,
                                             i == 0 ? input_as_read_ : std::nullopt);
      } catch (const FileError&) {
        content = 0;  // The job fails in its turn, as any bad file's does.
      }
    }
    digest = combined(digest, content);
  }
  return digest;
}

Digest Result::path_key(const Record& record) {
  if (plan_.input.piped) return record.key_of("-");
  Digest key = 0;
  for (const fs::path& path : plan_.input.paths) {
    const Digest own = record.key_of(folder_.resolved(path));
    key = key == 0 ? own : combined(key, own);
  }
  return key;
}

const Entry& Result::origin() {
  if (origin_) return *origin_;
  const Input& input = plan_.input;
  Entry entry{.input_path = path_key(folder_.record_)};
  entry.input_content = input.piped ? combined(empty_digest, digest_of(*input.piped))
                                    : content_of_inputs(0, input.files.size());
  entry.method = digest_of(
      folder_.recipe_.method,
      combined(entry.input_content, content_of_inputs(input.files.size(), inputs_.size())));
  entry.options = digest_of(folder_.recipe_.form, entry.method);
  return origin_.emplace(entry);
}

Result::Standing Result::standing_of(const fs::path& path) {
  using Kind = Standing::Kind;
  const FileState state(path);
  if (state.kind == FileState::Kind::absent) return {};
  if (folder_.inputs_.contains(state.inode)) return {Kind::input};
  if (state.kind == FileState::Kind::other) return {Kind::unfit};
  // An empty file holds nothing that could be lost, and no result.
  if (state.size == 0) return {};
  const fs::path place = folder_.located(path);
  Standing file{Kind::unrecorded};
  for (Record* record : folder_.records_above(place)) {
    std::vector<Entry> entries = record->entries_of(place);
    if (entries.empty()) continue;
    const Digest key = path_key(*record);
    const auto has_our_path = [&](const Entry& entry) { return entry.input_path == key; };
    if (file.kind == Kind::unrecorded)
      file = {Kind::edited, entries, std::ranges::any_of(entries, has_our_path)};
    const Digest content = folder_.record_.content_of(place, state);
    std::erase_if(entries, [&](const Entry& entry) { return entry.content != content; });
    if (entries.empty()) continue;
    file = {Kind::of_another_input, entries, std::ranges::any_of(entries, has_our_path)};
    // A map does not take the place of labels, whose table would stay.
    if ((entries.back().basis != 0) != folder_.recipe_.files_belong_together) continue;
    if (file.has_our_path ||
        std::ranges::count(entries, origin().input_content, &Entry::input_content) > 0) {
      file.kind = Kind::ours;
      break;
    }
  }
  return file;
}

bool Result::owns(const fs::path& path) {
  if (detail::is_standard_stream(folder_.folder_)) return false;
  const std::lock_guard lock(mutex_);
  const Standing::Kind kind = standing_of(path).kind;
  return kind == Standing::Kind::ours || kind == Standing::Kind::absent;
}

bool Result::may_find_sidecars(const fs::path& path) const {
  return !folder_.folders_without_sidecars_.contains(path.parent_path());
}

bool Result::is_current(const Standing& file) {
  return file.kind == Standing::Kind::ours &&
         std::ranges::count(file.entries, origin().options, &Entry::options) > 0;
}

bool Result::has_lost(const fs::path& sidecar) {
  const std::vector<Entry> entries = folder_.record_.entries_of(folder_.located(sidecar));
  if (std::ranges::count(entries, origin().options, &Entry::options) == 0) return false;
  const Standing file = standing_of(sidecar);
  // A GIS adds its statistics to an .aux.xml.
  return detail::is_gdal_sidecar(sidecar) ? file.kind == Standing::Kind::absent
                                          : file.kind != Standing::Kind::input && !is_current(file);
}

bool Result::may_replace(const fs::path& path, const Standing& file) const {
  using Kind = Standing::Kind;
  if (file.kind == Kind::input || file.kind == Kind::unfit) return false;
  return file.kind == Kind::absent || file.kind == Kind::ours || folder_.options_.overwrite ||
         detail::is_gdal_sidecar(path);
}

Result::Fate Result::fate_of(const Standing& dependent, std::optional<Digest> basis) {
  using Kind = Standing::Kind;
  if (dependent.kind == Kind::unrecorded)
    return follows_unrecorded_result_ ? Fate::is_in_the_way : Fate::stays;
  const auto is_independent = [](const Entry& entry) { return entry.basis == 0; };
  const auto agrees = [&](const Entry& entry) {
    return entry.method == origin().method && entry.basis == basis.value_or(entry.basis);
  };
  if (std::ranges::all_of(dependent.entries, is_independent)) return Fate::stays;
  // An edited file began as the last one that was written.
  if (dependent.kind == Kind::edited)
    return agrees(dependent.entries.back()) ? Fate::stays : Fate::is_in_the_way;
  if (std::ranges::any_of(dependent.entries, agrees)) return Fate::stays;
  return dependent.kind == Kind::ours ? Fate::goes : Fate::is_in_the_way;
}

std::vector<std::pair<fs::path, Result::Standing>> Result::standing_dependents() {
  std::vector<std::pair<fs::path, Standing>> found;
  for (const fs::path& path : plan_.dependents) found.emplace_back(path, standing_of(path));
  if (plan_.doubtful.empty()) return found;

  std::set<Digest> replaced, certain, spared;
  const auto add_bases = [](const Standing& file, std::set<Digest>& bases) {
    for (const Entry& entry : file.entries) bases.insert(entry.basis);
  };
  const auto has_basis_in = [](const Standing& file, const std::set<Digest>& bases) {
    return std::ranges::any_of(file.entries,
                               [&](const Entry& entry) { return bases.contains(entry.basis); });
  };
  for (const Output& output : plan_.outputs) add_bases(standing_of(output.path), replaced);
  for (const auto& dependent : found) add_bases(dependent.second, certain);
  for (const fs::path& path : plan_.doubtful) {
    Standing file = standing_of(path);
    if (has_basis_in(file, replaced) ||
        (!plan_.spares_doubtful && (file.has_our_path || has_basis_in(file, certain)))) {
      found.emplace_back(path, std::move(file));
    } else {
      add_bases(file, spared);
    }
  }
  std::erase_if(found,
                [&](const auto& dependent) { return has_basis_in(dependent.second, spared); });
  return found;
}

std::string Result::describe(const fs::path& path, const Standing& file) {
  using Kind = Standing::Kind;
  return fmt::format("{} {}", path.string(),
                     file.kind == Kind::of_another_input
                         ? "was written for another input, or by another command"
                     : file.kind == Kind::edited ? "has been changed since it was written"
                     : file.kind == Kind::input  ? "is an input"
                     : file.kind == Kind::unfit  ? "is no plain file, and is never replaced"
                                                 : "has no record of being a result");
}

Result::Outlook Result::look_ahead() {
  using Kind = Standing::Kind;
  const OutputOptions& options = folder_.options_;
  const bool passes_over = options.skip_existing && !options.overwrite;
  Outlook outlook{.is_done = options.skip_existing};
  std::vector<std::string> unrecorded;
  for (const Output& output : plan_.outputs) {
    Standing file = standing_of(output.path);
    if (file.kind == Kind::input)
      refuse_input(output.path, folder_.inputs_.at(FileState(output.path).inode));
    if (file.kind == Kind::unfit) throw UsageError(describe(output.path, file));
    if (passes_over && file.kind == Kind::unrecorded) {
      left_alone_.insert(output.path);
      unrecorded.push_back(describe(output.path, file));
      continue;
    }
    if (!may_replace(output.path, file)) outlook.obstacles.push_back(describe(output.path, file));
    if (outlook.is_done && file.kind == Kind::absent && !output.fallback.empty())
      file = standing_of(output.fallback);
    outlook.is_done = outlook.is_done && is_current(file);
    for (const fs::path& sidecar : output.sidecars) {
      outlook.is_done = outlook.is_done && !has_lost(sidecar);
      // The input's own world file serves its map too.
      if (const Standing its = standing_of(sidecar);
          its.kind != Kind::input && !may_replace(sidecar, its))
        outlook.obstacles.push_back(describe(sidecar, its));
    }
  }
  outlook.is_unvouched = !unrecorded.empty();
  if (outlook.is_done || !folder_.recipe_.files_belong_together) return outlook;

  // A part cannot be added to files of unknown origin.
  std::ranges::move(unrecorded, std::back_inserter(outlook.obstacles));
  const auto is_hallmark = [&](const fs::path& path) {
    return standing_of(path).kind == Kind::unrecorded && plan_.is_hallmark(path);
  };
  follows_unrecorded_result_ = standing_of(plan_.outputs.front().path).kind != Kind::ours &&
                               (std::ranges::any_of(plan_.outputs, is_hallmark, &Output::path) ||
                                std::ranges::any_of(plan_.dependents, is_hallmark));
  for (const auto& [path, file] : standing_dependents()) {
    if (!options.overwrite && fate_of(file, {}) == Fate::is_in_the_way)
      outlook.obstacles.push_back(describe(path, file) + ", and would not fit the new files");
  }
  return outlook;
}

}  // namespace damascene::cli
