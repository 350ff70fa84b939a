#pragma once
#include <sys/wait.h>

#include <cstdlib>

#include "tests/support/maps.hpp"

namespace damascene::test {

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

/// A `ProgramTest` runs the `damascene` program in a fresh folder.
class ProgramTest : public testing::Test {
 protected:
  /// Both strings go through the shell.
  Outcome run(const std::string& arguments, const std::string& environment = "") const {
    const TemporaryFolder logs;
    const std::string command = "cd '" + folder.path().string() + "' || exit; " + environment +
                                " '" DAMASCENE_PROGRAM "' >'" + (logs / "out").string() + "' 2>'" +
                                (logs / "err").string() + "' " + arguments;
    const int status = std::system(command.c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, bytes_of(logs / "out"),
            bytes_of(logs / "err")};
  }

  void expect_refusal(int status, const std::string& arguments, const std::string& words) const {
    const std::vector<std::string> before = folder.files();
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, status) << arguments;
    EXPECT_THAT(outcome.err, testing::HasSubstr(words)) << arguments;
    EXPECT_EQ(outcome.out, "") << arguments;
    EXPECT_EQ(folder.files(), before) << arguments;
  }

  TemporaryFolder folder;
};

}  // namespace damascene::test
