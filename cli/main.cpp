#include "command_line.hpp"

int main(int argc, char** argv) {
  return damascene_main(argc, argv);
}
