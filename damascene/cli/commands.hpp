// Each command's arguments and entry point, which returns the exit status. main.cpp parses them.
#pragma once
#include <string>
#include <vector>

#include "damascene/cli/shared_options.hpp"

namespace damascene::cli {

struct Form2009Arguments {
  std::string image;
  int eigenvectors = 9;
  double tolerance = 1e-3;
  int texton_choice = 1;
};
int run_form_2009(const Form2009Arguments& arguments, SharedOptions shared);

struct DetectArguments {
  std::vector<std::string> inputs;
  std::string output;
  std::vector<std::string> maps{"thin"};
  std::string format;  ///< Empty for each map's default.
  std::string report;
};
int run_detect(const DetectArguments& arguments, const SharedOptions& shared);

int run_doctor(bool json);

}  // namespace damascene::cli
