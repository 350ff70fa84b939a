// The bindings are thin, since the Python package checks the arguments and allocates the results.
#include "engine.hpp"

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace damascene::python;
  translate_errors();
  // What a daemon thread holds at exit is never freed, and is no fault.
  nb::set_leak_warnings(false);
  // The portable wheel has its own copy of the unwinder, which fills its tables at the first throw.
  // Without them it aborts when the system's copy unwinds a thread that Python has ended.
  try {
    throw damascene::Error("");
  } catch (const damascene::Error&) {  // NOLINT(bugprone-empty-catch)
  }
  module.attr("version") = DAMASCENE_VERSION;
#ifdef DAMASCENE_HOLDS_FILES
  module.attr("holds_files") = true;
#endif
  bind_defaults(module);
  bind_regions(module);
  bind_selection(module);
  bind_detector(module);
  bind_images(module);
  bind_stages(module);
  bind_scoring(module);
  bind_training(module);
}
