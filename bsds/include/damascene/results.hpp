// These functions keep the benchmark's results, and set them beside each other in a table or plot.
#pragma once
#include <damascene/bsds.hpp>

namespace damascene::bsds {

/// A `Result` is one row of a table, or one curve of a plot.
struct Result {
  std::string name;
  /// A score that the files did not hold is NaN. Of each image only the name, the annotators and
  /// the counts are read back.
  Scores scores;
  std::string data_set;  ///< This names the images, unless they are recognised as BSDS's.
  /// Published curves do not say how they were made, so they are taken to follow the protocol.
  bool is_published = false;
  std::vector<std::filesystem::path> files;  ///< The result was read from these.
};

/// Writes a result folder, as `damascene score -o` does.
void write_results(const std::filesystem::path& folder, const Scores& scores);

/// Reads a result folder, a published `NAME_bdry.txt` with its `NAME_bdry_thr.txt`, or a folder of
/// either kind. A whole folder's results are sorted by descending ODS.
/// @throws FileError if there is no result, or a file is damaged.
std::vector<Result> read_results(const std::filesystem::path& path);

/// A `Rendering` is a table or a plot, with the warnings that the user should see.
struct Rendering {
  std::string text;
  std::vector<std::string> warnings;
};

enum class TableFormat { markdown, latex, csv };

struct TableOptions {
  TableFormat format = TableFormat::markdown;
  std::string against;  ///< Each row also gets its ODS less that of the result with this name.
  Protocol protocol = Protocol::bsds;  ///< Published curves are on this protocol's test set.
  /// Each data set and protocol gets a group of columns, and results of one name share a row.
  bool side_by_side = false;
};

/// Returns a row for each result. The best is marked among those with the same images, protocol and
/// settings.
/// Results that have their counts get a 95 % bootstrap interval, which is paired for a difference.
/// @throws InvalidArgument if `against` names no result, or several on one benchmark.
Rendering table(const std::vector<Result>& results, const TableOptions& options = {});

struct PlotOptions {
  std::string title;
  /// By default the point of BSDS's human subjects is drawn if all results are on BSDS.
  std::optional<bool> human;
  Protocol protocol = Protocol::bsds;  ///< Published curves are on this protocol's test set.
};

/// Returns an SVG of precision against recall, with iso-F curves.
Rendering plot(const std::vector<Result>& results, const PlotOptions& options = {});

}  // namespace damascene::bsds
