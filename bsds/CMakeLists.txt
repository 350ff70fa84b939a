damascene_add_room(bsds
  SOURCES boundaries.cpp data_set.cpp guo_hall.cpp inputs.cpp matcher.cpp plot.cpp regions.cpp
    result_files.cpp score.cpp summary.cpp suppression.cpp
  PUBLIC damascene::core
  PRIVATE damascene::io nlohmann_json::nlohmann_json)
