#include "explorer.hpp"

#include <nlohmann/json.hpp>

#include "io/map_files.hpp"
#include "region_pictures.hpp"
#include "text/escaping.hpp"

namespace damascene::cli {
namespace {

constexpr std::string_view page_template =
#include "explorer.inc"
    ;

/// Returns the run-length encoding in row-major order, as pairs of a leaf and a pixel count.
std::vector<std::int32_t> runs_of(LabelView leaves) {
  std::vector<std::int32_t> runs;
  for (const std::int32_t leaf : std::span(leaves.data(), leaves.size())) {
    if (runs.empty() || runs[runs.size() - 2] != leaf) runs.insert(runs.end(), {leaf, 0});
    ++runs.back();
  }
  return runs;
}

}  // namespace

std::string explorer_page(const std::string& title, View<const float, 3> image,
                          const Hierarchy& hierarchy, Index regions) {
  const nlohmann::json data{{"width", image.shape(1)},
                            {"height", image.shape(0)},
                            {"regions", regions},
                            {"runs", runs_of(hierarchy.leaves())},
                            {"parents", hierarchy.parents()},
                            {"heights", hierarchy.heights()}};
  std::string page(page_template);
  const auto fill = [&](std::string_view gap, const std::string& text) {
    page.replace(page.find(gap), gap.size(), text);
  };
  fill("{{data}}", data.dump());
  fill("{{photo}}", detail::data_url_of(image));
  // The title comes last, since it may contain the other placeholders.
  fill("{{title}}", detail::xml_text(title));
  return page;
}

}  // namespace damascene::cli
