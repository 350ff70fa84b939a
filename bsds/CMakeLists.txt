damascene_add_room(bsds
  SOURCES arrays.cpp boundaries.cpp guo_hall.cpp inputs.cpp matcher.cpp regions.cpp score.cpp
    summary.cpp suppression.cpp
  FILE_SOURCES folders.cpp plot.cpp result_files.cpp
  EXPOSES core
  LINKS nlohmann_json::nlohmann_json)
