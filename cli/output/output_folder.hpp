// Every command writes through this header. It decides before any work what a run may replace, and
// then publishes each input's files together.
#pragma once
#include <atomic>
#include <map>
#include <memory>
#include <set>

#include "filesystem/pending_file.hpp"
#include "record.hpp"

namespace damascene::cli {

using Paths = std::vector<std::filesystem::path>;

/// An `Input` is what one result is made from.
struct Input {
  /// The input is the same if these paths are, or else the content of `files`.
  Paths paths;
  Paths files;
  Paths companions;                          ///< These files count like options.
  std::shared_ptr<const std::string> piped;  ///< These bytes take the place of paths and files.
};

/// An `Output` is a file that a run will write.
struct Output {
  std::filesystem::path path;
  Paths sidecars;
  std::filesystem::path fallback;  ///< The file gets this name if its format cannot hold it.
};

/// A `Plan` names one input's files.
struct Plan {
  Input input;
  std::vector<Output> outputs;
  /// These files are not written, and would pass for parts of this result if they stayed.
  Paths dependents;
  /// These are dependents only if the record ties them to it, since another input may have their
  /// name.
  Paths doubtful;
  /// If this holds for a file without a record, an earlier result lies there, dependents and all.
  bool (*is_hallmark)(const std::filesystem::path&) = nullptr;
  /// The doubtful files stay, with those that belong to them, unless an output is one of these.
  bool spares_doubtful = false;
};

struct OutputOptions {
  bool overwrite = false;
  bool skip_existing = false;
  std::size_t shard = 0;  ///< The shard's index is taken modulo `shards`.
  std::size_t shards = 1;
};

/// A `Recipe` holds the options as texts, which are only ever compared.
struct Recipe {
  std::string method;  ///< These options decide what is computed,
  std::string form;    ///< and these how it is written.
  bool files_belong_together = false;
};

class Result;

/// An `OutputFolder` must outlive its results. The folder `-` is stdout, and has no record.
class OutputFolder {
 public:
  OutputFolder(std::filesystem::path folder, const OutputOptions& options, int threads);
  ~OutputFolder();

  /// Returns for each file whether it is an unedited result: in this folder, or of one of the
  /// others.
  std::vector<bool> find_results_among(const Paths& files);

  /// Returns a result for each plan, or null where that is another shard's or is skipped.
  /// @throws UsageError if two inputs would share a file, or some file is in the way.
  /// @throws FileError if a folder cannot be written.
  std::vector<std::shared_ptr<Result>> claim(std::vector<Plan> plans, const Recipe& recipe);

 private:
  friend class Result;

  /// Returns an absolute path that is the same for all spellings of the file's folder.
  std::filesystem::path resolved(const std::filesystem::path& path);
  /// Returns where a result lies, as the records know it.
  std::filesystem::path located(const std::filesystem::path& path) const;
  /// Returns our record, and then those in the folders above the file, which an earlier run may
  /// have had as its output.
  std::vector<Record*> records_above(const std::filesystem::path& located_path);
  void refuse_collisions(const std::vector<std::shared_ptr<Result>>& results);

  std::filesystem::path folder_;
  OutputOptions options_;
  int threads_;
  Recipe recipe_;
  std::filesystem::path root_;
  Record record_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::filesystem::path> inputs_;
  std::set<std::string> folders_without_sidecars_;
  std::mutex mutex_;
  std::map<std::string, std::filesystem::path> resolved_folders_;
  std::map<std::string, std::optional<Record>> other_records_;
};

/// A `Result` gathers one input's files. They are removed again unless they are published.
class Result {
 public:
  Result(OutputFolder& folder, Plan plan);

  /// Returns false for a file that `--skip-existing` leaves alone.
  bool needs(const std::filesystem::path& path) const { return !left_alone_.contains(path); }
  /// Returns whether the file is an unedited result of this input, or holds nothing.
  bool owns(const std::filesystem::path& path);
  /// Returns false if the file's folder held no sidecar when the run began.
  bool may_find_sidecars(const std::filesystem::path& path) const;
  /// Takes all bytes of the input's only file, which then need not be read for the record.
  void note_input(std::string_view bytes) { input_as_read_ = digest_of(bytes); }
  /// Calls `work`, and holds back the files that it writes. Any thread may do this.
  void write(const std::function<void()>& work);
  /// Returns the hidden names of the files that have been written since the last call.
  Paths take_temporaries();
  /// Adds to what the files are based on, in any order.
  void add_basis(Digest part) { basis_ += part; }
  /// Puts the files in place, and returns a note on each other file that this concerns.
  /// @throws FileError if a file has come in the way meanwhile. Nothing has changed then.
  std::vector<std::string> publish();
  void abandon();
  bool is_abandoned() const { return is_abandoned_; }

 private:
  friend class OutputFolder;

  /// A `Standing` says whose a file is.
  struct Standing {
    enum class Kind { absent, ours, of_another_input, edited, unrecorded, unfit, input };
    Kind kind = Kind::absent;
    std::vector<Entry> entries;  ///< These describe the file as it is, or as it was if edited.
    bool has_our_path = false;
  };
  enum class Fate { stays, goes, is_in_the_way };
  /// An `Outlook` is what stands between a plan and its files.
  struct Outlook {
    bool is_done = false;
    bool is_unvouched = false;
    std::vector<std::string> obstacles;
  };

  void look_at_inputs();
  Digest content_of_inputs(std::size_t first, std::size_t last);
  Digest path_key(const Record& record);
  /// Returns the parts of an entry that all of this result's files share.
  const Entry& origin();
  Standing standing_of(const std::filesystem::path& path);
  bool is_current(const Standing& file);
  bool has_lost(const std::filesystem::path& sidecar);
  bool may_replace(const std::filesystem::path& path, const Standing& file) const;
  /// Without a `basis`, the files are taken to get the one that they have.
  Fate fate_of(const Standing& dependent, std::optional<Digest> basis);
  std::vector<std::pair<std::filesystem::path, Standing>> standing_dependents();
  Outlook look_ahead();
  static std::string describe(const std::filesystem::path& path, const Standing& file);

  void check_places(std::vector<std::string>& notes);
  void retire_dependents(std::vector<std::string>& notes, Paths& set_aside);

  OutputFolder& folder_;
  Plan plan_;
  std::vector<std::pair<std::filesystem::path, FileState>> inputs_;
  std::optional<Digest> input_as_read_;
  std::optional<Entry> origin_;
  std::set<std::filesystem::path> left_alone_;
  bool follows_unrecorded_result_ = false;
  std::mutex mutex_;
  detail::PendingFiles files_;
  std::size_t temporaries_taken_ = 0;
  std::atomic<Digest> basis_ = 0;
  std::atomic<bool> is_abandoned_ = false;
};

/// A file that the user names outright is replaced without a record, unless it is an input.
/// @throws UsageError if it is one, and FileError if its folder cannot be written.
void claim_named_file(const std::filesystem::path& path, const Paths& inputs);
[[noreturn]] void refuse_input(const std::filesystem::path& output,
                               const std::filesystem::path& input);
/// @throws UsageError that names the files which are in the way, and the option for that.
[[noreturn]] void refuse_obstacles(const std::vector<std::string>& obstacles);

}  // namespace damascene::cli
