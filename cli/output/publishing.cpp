// This file puts a result's files in place.
#include <algorithm>

#include <fmt/format.h>

#include "filesystem/file_bytes.hpp"
#include "io/georeference.hpp"
#include "output_folder.hpp"

namespace damascene::cli {

namespace fs = std::filesystem;

namespace {

fs::path free_name_beside(const fs::path& path) {
  fs::path name = path.string() + ".old";
  for (int number = 2; FileState(name).kind != FileState::Kind::absent; ++number)
    name = fmt::format("{}.old{}", path.string(), number);
  return name;
}

}  // namespace

Result::Result(OutputFolder& folder, Plan plan) : folder_(folder), plan_(std::move(plan)) {}

void Result::write(const std::function<void()>& work) {
  detail::PendingFiles more =
      detail::gather_files(work, detail::RunningChecksum{digest_of, empty_digest});
  const std::lock_guard lock(mutex_);
  if (is_abandoned_) return;
  std::ranges::move(more.written, std::back_inserter(files_.written));
  std::ranges::move(more.discarded, std::back_inserter(files_.discarded));
}

Paths Result::take_temporaries() {
  const std::lock_guard lock(mutex_);
  Paths paths;
  while (temporaries_taken_ < files_.written.size())
    paths.push_back(files_.written[temporaries_taken_++].temporary());
  return paths;
}

void Result::abandon() {
  const std::lock_guard lock(mutex_);
  is_abandoned_ = true;
  files_ = {};
}

void Result::check_places(std::vector<std::string>& notes) {
  using Kind = Standing::Kind;
  bool replaces_foreign_file = false;
  for (const detail::PendingFile& file : files_.written) {
    Standing standing = standing_of(file.path());
    if (!may_replace(file.path(), standing)) {
      folder_.record_.refresh();
      standing = standing_of(file.path());
    }
    if (!may_replace(file.path(), standing)) {
      throw FileError(describe(file.path(), standing) +
                      (standing.kind == Kind::input || standing.kind == Kind::unfit
                           ? "; choose another output"
                           : "; choose another output, or give --overwrite to replace it"));
    }
    replaces_foreign_file |= standing.kind != Kind::absent && standing.kind != Kind::ours &&
                             !detail::is_gdal_sidecar(file.path());
  }
  std::erase_if(files_.discarded, [&](const fs::path& path) {
    const Kind kind = standing_of(path).kind;
    if (kind == Kind::absent || kind == Kind::ours) return false;
    // A place that the user has given to our map still fits the next map of the same input.
    const bool is_the_users = kind == Kind::unrecorded || detail::is_world_file(path);
    if (kind == Kind::input || kind == Kind::unfit ||
        (is_the_users && !replaces_foreign_file && detail::places_an_image(path)))
      return true;
    notes.push_back(fmt::format("removed {}, which described an earlier map", path.string()));
    return false;
  });
}

void Result::retire_dependents(std::vector<std::string>& notes, Paths& set_aside) {
  using Kind = Standing::Kind;
  std::set<fs::path> handled(files_.discarded.begin(), files_.discarded.end());
  for (const detail::PendingFile& file : files_.written) handled.insert(file.path());
  for (const Output& output : plan_.outputs) {
    if (!handled.contains(output.path)) plan_.dependents.push_back(output.path);
  }
  for (const auto& [path, file] : standing_dependents()) {
    if (handled.contains(path)) continue;
    const Fate fate = fate_of(file, basis_ | 1);
    if (fate == Fate::stays && file.kind == Kind::unrecorded && !detail::is_world_file(path))
      notes.push_back(
          fmt::format("left {}, which has no record and is not from this run", path.string()));
    if (fate == Fate::stays) continue;
    if (fate == Fate::is_in_the_way && !folder_.options_.overwrite) {
      throw FileError(describe(path, file) +
                      ", and would not fit the new files; move it away, or give --overwrite");
    }
    if (file.kind == Kind::edited || file.kind == Kind::unrecorded) {
      set_aside.push_back(path);
    } else {
      std::ranges::copy(detail::gdal_sidecars_of(path), std::back_inserter(files_.discarded));
      files_.discarded.push_back(path);
      notes.push_back(
          fmt::format("removed {}, which belonged to an earlier result", path.string()));
    }
  }
}

std::vector<std::string> Result::publish() {
  std::vector<std::string> notes;
  if (detail::is_standard_stream(folder_.folder_)) {
    std::exchange(files_, {}).publish();
    return notes;
  }
  const bool together = folder_.recipe_.files_belong_together;
  Paths set_aside;
  origin_.reset();
  check_places(notes);
  if (together) retire_dependents(notes, set_aside);

  Record::Entries entries;
  std::vector<std::uint64_t> inodes;
  for (const detail::PendingFile& file : files_.written) {
    Entry entry = origin();
    const std::optional<detail::RunningChecksum>& known = file.checksum();
    entry.content = known ? known->value : digest_of_file(file.temporary());
    entry.basis = together ? basis_ | 1 : 0;
    entries.emplace_back(folder_.located(file.path()), entry);
    inodes.push_back(FileState(file.temporary()).inode.second);
  }
  detail::PendingFiles files = std::exchange(files_, {});
  if (together) {
    folder_.record_.add(entries, [&] {
      for (const fs::path& path : set_aside) {
        const fs::path name = free_name_beside(path);
        fs::rename(path, name);
        notes.push_back(fmt::format("renamed {} to {}, as it does not fit the new files",
                                    path.string(), name.filename().string()));
      }
      files.publish_as_one();
    });
  } else {
    folder_.record_.add(entries);
    files.publish();
  }
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const auto& [path, entry] = entries[i];
    // Another run may already have put its own file there.
    if (const FileState state(path); state.inode.second == inodes[i])
      folder_.record_.note_content(path, state, entry.content);
  }
  return notes;
}

}  // namespace damascene::cli
