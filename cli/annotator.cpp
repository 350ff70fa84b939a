#include "annotator.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "io/map_files.hpp"
#include "regions/evidence.hpp"
#include "text/escaping.hpp"

namespace damascene::cli {
namespace {

#include "annotator/annotator_bytes.inc"

/// Returns pairs of a leaf and a pixel count, row by row.
std::vector<std::int32_t> runs_of(View<const std::int32_t, 2> leaves) {
  std::vector<std::int32_t> runs;
  for (Index y = 0; y < leaves.shape(0); ++y) {
    for (Index x = 0; x < leaves.shape(1); ++x) {
      if (x == 0 || leaves(y, x) != leaves(y, x - 1)) runs.insert(runs.end(), {leaves(y, x), 0});
      ++runs.back();
    }
  }
  return runs;
}

nlohmann::json json_of(const Hierarchy& hierarchy, const Prompt& prompt) {
  nlohmann::json json{{"box", nullptr}};
  // The page grows the box itself, so it gets the one that the clicks have not touched.
  if (const std::optional<Box> box = detail::Evidence::checked(hierarchy, {prompt.box}).box)
    json["box"] = {box->top, box->left, box->bottom, box->right};
  for (const auto& [key, clicks] :
       {std::pair("inside", prompt.inside), {"outside", prompt.outside}}) {
    json[key] = nlohmann::json::array();
    for (const auto [y, x] : clicks) json[key].push_back({y, x});
  }
  return json;
}

std::string page_data(const Hierarchy& hierarchy, const AnnotatorStart& start) {
  const detail::LeafGraph& graph = detail::leaf_graph_of(hierarchy);
  const std::vector<float>& heights = hierarchy.heights();
  std::vector<Index> leaves, lengths, nodes;
  for (const auto [leaf, length, height] : graph.links) {
    leaves.push_back(leaf);
    lengths.push_back(length);
    // A node of that height takes fewer digits than the height.
    nodes.push_back(std::ranges::lower_bound(heights, height) - heights.begin());
  }
  const nlohmann::json data{{"name", detail::as_utf8(start.name)},
                            {"stem", detail::as_utf8(start.stem)},
                            {"regions", start.regions},
                            {"prompt", start.prompt ? json_of(hierarchy, *start.prompt) : nullptr},
                            {"width", hierarchy.leaves().shape(1)},
                            {"height", hierarchy.leaves().shape(0)},
                            {"runs", runs_of(hierarchy.leaves())},
                            {"parents", hierarchy.parents()},
                            {"heights", heights},
                            {"borderLengths", graph.border_lengths},
                            {"firstLinks", graph.first_links},
                            {"linkLeaves", leaves},
                            {"linkLengths", lengths},
                            {"linkNodes", nodes},
                            {"weights", detail::selection_weights()}};
  std::string text = data.dump();
  // A name must not end the script's element, nor open a comment in it.
  for (std::size_t at = 0; (at = text.find('<', at)) != std::string::npos;)
    text.replace(at, 1, "\\u003c");
  return text;
}

}  // namespace

std::string annotator_page(View<const float, 3> image, const Hierarchy& hierarchy,
                           const AnnotatorStart& start) {
  std::string page(annotator_bytes());
  const auto fill = [&](std::string_view gap, const std::string& text) {
    page.replace(page.find(gap), gap.size(), text);
  };
  // The gaps are filled from the last to the first, since a name may look like one.
  fill("{{data}}", page_data(hierarchy, start));
  fill("{{photo}}", detail::data_url_of(image));
  fill("{{title}}", detail::xml_text(start.name));
  return page;
}

}  // namespace damascene::cli
