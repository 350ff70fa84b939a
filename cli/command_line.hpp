#pragma once

/// Runs the program. The portable wheel's command calls this in the Python module, so that the
/// wheel holds the models and the kernels only once.
extern "C" int damascene_main(int argc, char** argv);
