// This file lays a table out, and writes it as Markdown, LaTeX or CSV.
#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "table_rows.hpp"
#include "text/escaping.hpp"

namespace damascene::bsds {
namespace {

/// A `Group` of columns has a row for each line of the table, or null where it has no result.
struct Group {
  std::string title;  ///< The title is empty if this is the only group and has all benchmarks.
  std::vector<const Row*> rows;
};

struct Layout {
  std::vector<std::string> methods;
  std::vector<Group> groups;
};

Layout one_below_another(const std::vector<Row>& rows) {
  Layout layout{.groups = {Group()}};
  for (const Row& row : rows) {
    layout.methods.push_back(row.result.name);
    layout.groups[0].rows.push_back(&row);
  }
  return layout;
}

Layout side_by_side(const std::vector<Row>& rows) {
  Layout layout;
  for (const Row& row : rows) {
    const Benchmark& benchmark = row.benchmark;
    if (&row.result == benchmark.results.front())
      layout.groups.push_back({benchmark.label, std::vector<const Row*>(rows.size())});
    std::vector<const Row*>& lines = layout.groups.back().rows;
    std::size_t line = 0;
    while (line < layout.methods.size() &&
           (layout.methods[line] != row.result.name || lines[line] != nullptr))
      ++line;
    if (line == layout.methods.size()) layout.methods.push_back(row.result.name);
    lines[line] = &row;
  }
  for (Group& group : layout.groups) group.rows.resize(layout.methods.size());
  return layout;
}

/// Each column begins with its heading.
using Columns = std::vector<std::vector<std::string>>;

template <class CellOf>
std::vector<std::string> column_of(const Group& group, std::string heading, const CellOf& cell_of) {
  std::vector<std::string> cells{std::move(heading)};
  for (const Row* row : group.rows) cells.push_back(row == nullptr ? std::string() : cell_of(*row));
  return cells;
}

std::string joined_cells(const Columns& columns, std::size_t line, const char* separator) {
  std::string text;
  for (const std::vector<std::string>& column : columns) text += separator + column[line];
  return text;
}

void add_csv_columns(const Group& group, Columns& columns) {
  const auto add = [&](const std::string& key, const auto& cell_of) {
    columns.push_back(column_of(
        group, group.title.empty() ? key : detail::csv_field(group.title + ": " + key), cell_of));
  };
  const auto number = [](double value) {
    return std::isnan(value) ? std::string() : fmt::format("{:.6f}", value);
  };
  const auto add_ends = [&](const std::string& key, std::optional<Interval> Row::*interval) {
    const Interval none{NAN, NAN};
    add(key + "_low", [&](const Row& row) { return number((row.*interval).value_or(none).low); });
    add(key + "_high", [&](const Row& row) { return number((row.*interval).value_or(none).high); });
  };
  if (group.title.empty())
    add("benchmark", [](const Row& row) { return detail::csv_field(row.benchmark.label); });
  for (const Metric& metric : table_metrics())
    add(metric.key, [&](const Row& row) { return number(metric.of(row.result.scores)); });
  add_ends("ods", &Row::interval);
  add("difference", [&](const Row& row) { return number(row.difference); });
  add_ends("difference", &Row::paired_interval);
  add("best", [](const Row& row) {
    std::vector<std::string_view> best;
    for (const Metric& metric : table_metrics()) {
      if (row.is_best(metric)) best.emplace_back(metric.key);
    }
    return fmt::to_string(fmt::join(best, " "));
  });
  add("protocol", [](const Row& row) { return protocol_of(row.result.scores); });
  add("tolerance", [](const Row& row) { return row.benchmark.tolerance; });
  add("subset", [](const Row& row) { return row.benchmark.subset; });
}

std::string csv_table(const Layout& layout) {
  Columns columns;
  for (const Group& group : layout.groups) add_csv_columns(group, columns);
  std::string text = "method" + joined_cells(columns, 0, ",") + '\n';
  for (std::size_t i = 0; i < layout.methods.size(); ++i)
    text += detail::csv_field(layout.methods[i]) + joined_cells(columns, i + 1, ",") + '\n';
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

/// Columns without any value are left out.
Columns columns_of(const Group& group, const Markup& markup, const std::string& against) {
  Columns columns;
  const auto add = [&](const std::string& heading, const auto& cell_of) {
    std::vector<std::string> cells = column_of(group, markup.text(heading), cell_of);
    if (std::ranges::count(cells, "") < std::ssize(group.rows)) columns.push_back(std::move(cells));
  };
  for (const Metric& metric : table_metrics()) {
    add(metric.heading, [&](const Row& row) {
      const std::string value = markup.number(metric.of(row.result.scores), false);
      return row.is_best(metric) ? fmt::format(fmt::runtime(markup.bold), value) : value;
    });
    if (&metric != table_metrics().data()) continue;
    add("95 % interval", [&](const Row& row) { return markup.ends(row.interval, false); });
    add("Against " + against, [&](const Row& row) { return markup.number(row.difference, true); });
    add("Paired 95 % interval",
        [&](const Row& row) { return markup.ends(row.paired_interval, true); });
  }
  if (!group.title.empty()) return columns;
  add("Protocol", [](const Row& row) { return protocol_of(row.result.scores); });
  add("Tolerance", [](const Row& row) { return row.benchmark.tolerance; });
  add("Subset", [](const Row& row) { return row.benchmark.subset; });
  return columns;
}

/// Returns what follows a group's title, in place of its rows' protocol and tolerance.
std::string subtitle_of(const Group& group) {
  const Row& row = **std::ranges::find_if(group.rows, std::identity());
  return fmt::format("({} protocol, tolerance {})", protocol_of(row.result.scores),
                     row.benchmark.tolerance);
}

std::string markdown_table(const Layout& layout, const std::string& against, bool is_mixed) {
  Columns columns;
  std::string captions;
  if (is_mixed) {
    columns.push_back(column_of(layout.groups[0], "Benchmark", [](const Row& row) {
      return detail::markdown_text(row.benchmark.label);
    }));
  }
  for (const Group& group : layout.groups) {
    const Columns own = columns_of(group, {detail::markdown_text, "**{}**", "+", "−"}, against);
    columns.insert(columns.end(), own.begin(), own.end());
    // No cell can span others, so a caption stands above its group's first column.
    for (std::size_t i = 0; i < own.size() && !group.title.empty(); ++i)
      captions +=
          " | " + (i == 0 ? detail::markdown_text(group.title + ' ' + subtitle_of(group)) : "");
  }
  std::string rule = is_mixed ? "|---|---" : "|---";
  for (std::size_t column = is_mixed ? 1 : 0; column < columns.size(); ++column) rule += "|--:";
  const std::string headings = fmt::format("| Method{} |\n", joined_cells(columns, 0, " | "));
  std::string text = captions.empty() ? headings + rule + "|\n"
                                      : fmt::format("| {} |\n{}|\n{}", captions, rule, headings);
  for (std::size_t i = 0; i < layout.methods.size(); ++i) {
    text += fmt::format("| {}{} |\n", detail::markdown_text(layout.methods[i]),
                        joined_cells(columns, i + 1, " | "));
  }
  return text;
}

/// The table needs no package, so that it compiles in any paper.
std::string latex_table(const Layout& layout, const std::string& against, bool is_mixed) {
  Columns columns;
  std::string alignment = "l", titles, protocols;
  for (const Group& group : layout.groups) {
    const Columns own =
        columns_of(group, {detail::latex_text, "\\textbf{{{}}}", "$+$", "$-$"}, against);
    columns.insert(columns.end(), own.begin(), own.end());
    alignment += (group.title.empty() ? "" : "|") + std::string(own.size(), 'r');
    if (group.title.empty()) continue;
    const auto spanning = [&](const std::string& words) {
      return fmt::format(" & \\multicolumn{{{}}}{{c}}{{{}}}", own.size(),
                         detail::latex_text(words));
    };
    titles += spanning(group.title);
    protocols += spanning(subtitle_of(group));
  }
  std::string text = fmt::format("\\begin{{tabular}}{{{}}}\n\\hline\n", alignment);
  if (!titles.empty()) text += fmt::format("{} \\\\\n{} \\\\\n", titles, protocols);
  text += fmt::format("Method{} \\\\\n", joined_cells(columns, 0, " & "));
  const std::vector<const Row*>& rows = layout.groups[0].rows;
  for (std::size_t i = 0; i < layout.methods.size(); ++i) {
    const bool begins_benchmark = is_mixed && &rows[i]->result == rows[i]->benchmark.results[0];
    if (i == 0 || begins_benchmark) text += "\\hline\n";
    if (begins_benchmark) {
      text += fmt::format("\\multicolumn{{{}}}{{l}}{{\\emph{{{}}}}} \\\\\n", columns.size() + 1,
                          detail::latex_text(rows[i]->benchmark.label));
    }
    text += detail::latex_text(layout.methods[i]) + joined_cells(columns, i + 1, " & ") + " \\\\\n";
  }
  return text + "\\hline\n\\end{tabular}\n";
}

}  // namespace

Rendering table(const std::vector<Result>& results, const TableOptions& options) {
  Rendering rendering;
  const std::vector<Benchmark> benchmarks = benchmarks_of(results, options.protocol);
  if (!options.side_by_side) warn_of_several(benchmarks, rendering.warnings);
  const std::vector<Row> rows = rows_of(benchmarks, options.against);
  const Layout layout = options.side_by_side ? side_by_side(rows) : one_below_another(rows);
  const bool is_mixed = benchmarks.size() > 1 && !options.side_by_side;
  rendering.text = options.format == TableFormat::csv ? csv_table(layout)
                   : options.format == TableFormat::latex
                       ? latex_table(layout, options.against, is_mixed)
                       : markdown_table(layout, options.against, is_mixed);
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
