damascene_add_module(bsds
  SOURCES arrays.cpp benchmarks.cpp bootstrap.cpp boundaries.cpp guo_hall.cpp inputs.cpp matcher.cpp
    pair_counter.cpp picture_census.cpp pixel_groups.cpp plot.cpp prediction_census.cpp regions.cpp
    result_reader.cpp result_writer.cpp score.cpp summary.cpp suppression.cpp diagnostics.cpp
    table.cpp table_rows.cpp truth.cpp truth_census.cpp truth_pictures.cpp
  FILE_SOURCES folders.cpp truth_files.cpp
  EXPOSES core
  USES filesystem text
  LINKS nlohmann_json::nlohmann_json)
