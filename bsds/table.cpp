#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "benchmarks.hpp"
#include "bootstrap.hpp"
#include "core/text.hpp"

namespace damascene::bsds {
namespace {

template <RegionMeasure RegionScores::*Measure>
double region_score(const Scores& scores) {
  return scores.regions ? ((*scores.regions).*Measure).ods : NAN;
}

/// Only label images are usually reported with this score.
double rand_error(const Scores& scores) {
  return scores.options.truth == TruthKind::labels
             ? region_score<&RegionScores::adapted_rand_error>(scores)
             : NAN;
}

struct Metric {
  const char* heading;
  const char* key;
  double (*of)(const Scores&);
  double better_sign = 1;
};

constexpr Metric metrics[] = {{"ODS", "ods", [](const Scores& scores) { return scores.ods.f; }},
                              {"OIS", "ois", [](const Scores& scores) { return scores.ois.f; }},
                              {"AP", "ap", [](const Scores& scores) { return scores.ap; }},
                              {"Covering", "covering", region_score<&RegionScores::covering>},
                              {"PRI", "pri", region_score<&RegionScores::pri>},
                              {"VI", "vi", region_score<&RegionScores::vi>, -1},
                              {"Rand error", "adapted_rand_error", rand_error, -1}};

struct Row {
  const Result& result;
  const Benchmark& benchmark;
  std::optional<Interval> interval;
  double difference = NAN;
  std::optional<Interval> paired_interval;

  /// Scores that print alike are marked alike, and one without a rival is not marked.
  bool is_best(const Metric& metric) const {
    const auto shown = [&](const Result* one) {
      return metric.better_sign * std::round(1000 * metric.of(one->scores));
    };
    int no_better = 0;
    for (const Result* other : benchmark.results) {
      if (shown(other) > shown(&result)) return false;
      no_better += shown(other) <= shown(&result) ? 1 : 0;
    }
    return no_better > 1;
  }
};

const Result* baseline_among(const std::vector<Result>& results, const std::string& name) {
  if (name.empty()) return nullptr;
  if (std::ranges::count(results, name, &Result::name) == 1)
    return &*std::ranges::find(results, name, &Result::name);
  std::vector<std::string> names(results.size());
  std::ranges::transform(results, names.begin(), &Result::name);
  throw InvalidArgument(fmt::format("'{}' must be the name of exactly one result, but they are {}",
                                    name, fmt::join(names, ", ")));
}

std::vector<Row> rows_of(const std::vector<Benchmark>& benchmarks, const Result* baseline) {
  const std::vector<double> base =
      baseline ? resampled_ods(baseline->scores) : std::vector<double>();
  std::vector<Row> rows;
  for (const Benchmark& benchmark : benchmarks) {
    for (const Result* result : benchmark.results) {
      std::vector<double> draws = resampled_ods(result->scores);
      Row& row = rows.emplace_back(Row{*result, benchmark, middle_of(draws)});
      if (baseline == nullptr || result == baseline ||
          std::ranges::count(benchmark.results, baseline) == 0)
        continue;
      row.difference = result->scores.ods.f - baseline->scores.ods.f;
      if (draws.size() != base.size()) continue;
      std::ranges::transform(draws, base, draws.begin(), std::minus());
      row.paired_interval = middle_of(draws);
    }
  }
  return rows;
}

std::string csv_table(const std::vector<Row>& rows) {
  const auto number = [](double value) {
    return std::isnan(value) ? "," : fmt::format(",{:.6f}", value);
  };
  const auto ends = [&](const std::optional<Interval>& interval) {
    return interval ? number(interval->low) + number(interval->high) : ",,";
  };
  std::string text = "method,benchmark";
  for (const Metric& metric : metrics) text += fmt::format(",{}", metric.key);
  text += ",ods_low,ods_high,difference,difference_low,difference_high,best\n";
  for (const Row& row : rows) {
    text += detail::csv_field(row.result.name) + ',' + detail::csv_field(row.benchmark.label);
    std::vector<std::string_view> best;
    for (const Metric& metric : metrics) {
      text += number(metric.of(row.result.scores));
      if (row.is_best(metric)) best.emplace_back(metric.key);
    }
    text += fmt::format("{}{}{},{}\n", ends(row.interval), number(row.difference),
                        ends(row.paired_interval), fmt::join(best, " "));
  }
  return text;
}

/// A `Markup` says how Markdown or LaTeX writes the parts of a cell.
struct Markup {
  std::string (*text)(const std::string&);
  const char* bold;
  const char* plus;
  const char* minus;

  std::string number(double value, bool has_sign) const {
    if (std::isnan(value)) return "";
    return fmt::format("{}{:.3f}", !has_sign ? "" : value < 0 ? minus : plus, std::abs(value));
  }

  std::string ends(const std::optional<Interval>& interval, bool has_sign) const {
    return interval ? number(interval->low, has_sign) + " to " + number(interval->high, has_sign)
                    : "";
  }
};

/// Each column begins with its heading. Those without any value are left out.
using Columns = std::vector<std::vector<std::string>>;

Columns number_columns(const std::vector<Row>& rows, const Markup& markup,
                       const std::string& against) {
  Columns columns;
  const auto add = [&](const std::string& heading, const auto& cell_of) {
    std::vector<std::string> cells{markup.text(heading)};
    std::ranges::transform(rows, std::back_inserter(cells), cell_of);
    if (std::ranges::count(cells, "") < std::ssize(rows)) columns.push_back(std::move(cells));
  };
  for (const Metric& metric : metrics) {
    add(metric.heading, [&](const Row& row) {
      const std::string value = markup.number(metric.of(row.result.scores), false);
      return row.is_best(metric) ? fmt::format(fmt::runtime(markup.bold), value) : value;
    });
    if (&metric != metrics) continue;
    add("95 % interval", [&](const Row& row) { return markup.ends(row.interval, false); });
    add("Against " + against, [&](const Row& row) { return markup.number(row.difference, true); });
    add("Paired 95 % interval",
        [&](const Row& row) { return markup.ends(row.paired_interval, true); });
  }
  return columns;
}

std::string joined_cells(const Columns& columns, std::size_t line, const char* separator) {
  std::string text;
  for (const std::vector<std::string>& column : columns) text += separator + column[line];
  return text;
}

std::string markdown_table(const std::vector<Row>& rows, const std::string& against,
                           bool is_mixed) {
  const Columns columns =
      number_columns(rows, {detail::markdown_text, "**{}**", "+", "−"}, against);
  std::string text = fmt::format("| Method{}{} |\n|---{}", is_mixed ? " | Benchmark" : "",
                                 joined_cells(columns, 0, " | "), is_mixed ? "|---" : "");
  for (std::size_t column = 0; column < columns.size(); ++column) text += "|--:";
  text += "|\n";
  for (std::size_t i = 0; i < rows.size(); ++i) {
    text += fmt::format("| {}{}{} |\n", detail::markdown_text(rows[i].result.name),
                        is_mixed ? " | " + detail::markdown_text(rows[i].benchmark.label) : "",
                        joined_cells(columns, i + 1, " | "));
  }
  return text;
}

/// The table needs no package, so that it compiles in any paper.
std::string latex_table(const std::vector<Row>& rows, const std::string& against, bool is_mixed) {
  const Columns columns =
      number_columns(rows, {detail::latex_text, "\\textbf{{{}}}", "$+$", "$-$"}, against);
  std::string text = fmt::format("\\begin{{tabular}}{{l{}}}\n\\hline\nMethod{} \\\\\n",
                                 std::string(columns.size(), 'r'), joined_cells(columns, 0, " & "));
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i == 0 || &rows[i].benchmark != &rows[i - 1].benchmark) {
      text += "\\hline\n";
      if (is_mixed) {
        text += fmt::format("\\multicolumn{{{}}}{{l}}{{\\emph{{{}}}}} \\\\\n", columns.size() + 1,
                            detail::latex_text(rows[i].benchmark.label));
      }
    }
    text +=
        detail::latex_text(rows[i].result.name) + joined_cells(columns, i + 1, " & ") + " \\\\\n";
  }
  return text + "\\hline\n\\end{tabular}\n";
}

}  // namespace

Rendering table(const std::vector<Result>& results, const TableOptions& options) {
  Rendering rendering;
  const std::vector<Benchmark> benchmarks =
      benchmarks_of(results, options.protocol, rendering.warnings);
  const std::vector<Row> rows = rows_of(benchmarks, baseline_among(results, options.against));
  const bool is_mixed = benchmarks.size() > 1;
  rendering.text = options.format == TableFormat::csv ? csv_table(rows)
                   : options.format == TableFormat::latex
                       ? latex_table(rows, options.against, is_mixed)
                       : markdown_table(rows, options.against, is_mixed);
  const auto has_difference = [](const Row& row) { return !std::isnan(row.difference); };
  if (!options.against.empty() && std::ranges::none_of(rows, has_difference))
    rendering.warnings.push_back(fmt::format("no result can be set against {}", options.against));
  // In UTF-8, all characters after the Latin letters begin with such a byte.
  const auto is_beyond_latin = [](unsigned char byte) { return byte >= 0xc6; };
  if (options.format == TableFormat::latex && std::ranges::any_of(rendering.text, is_beyond_latin))
    rendering.warnings.emplace_back("a name has characters that may need XeLaTeX or LuaLaTeX");
  for (const Result& result : results) {
    for (const std::string& warning : result.scores.warnings)
      rendering.warnings.push_back(fmt::format("{}: {}", result.name, warning));
  }
  return rendering;
}

}  // namespace damascene::bsds
