#pragma once
#include <string>

#include <damascene/selection.hpp>

namespace damascene::cli {

struct AnnotatorStart {
  std::string name;              ///< This is the image's file name.
  std::string stem;              ///< The exports' names begin with this.
  Index regions;                 ///< The slider starts here.
  std::optional<Prompt> prompt;  ///< This selects the first object.
};

/// Returns a self-contained HTML page on which to select objects and export them.
std::string annotator_page(View<const float, 3> image, const Hierarchy& hierarchy,
                           const AnnotatorStart& start);

}  // namespace damascene::cli
