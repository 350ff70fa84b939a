// The bindings are thin, since the Python package checks the arguments and allocates the results.
#include "engine.hpp"

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace damascene::python;
  translate_errors();
  module.attr("version") = DAMASCENE_VERSION;
  bind_defaults(module);
  bind_regions(module);
  bind_detector(module);
  bind_images(module);
  bind_stages(module);
  bind_scoring(module);
  bind_training(module);
}
