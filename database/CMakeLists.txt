file(GLOB sheets CONFIGURE_DEPENDS devices/*.json)
embed(${CMAKE_CURRENT_BINARY_DIR}/shipped_sheets.cpp database/embedded.hpp shipped_sheets ${sheets})
add_library(database STATIC cpu_times.cpp database.cpp derive.cpp family.cpp files.cpp identity.cpp main_loop.cpp
                            measurements.cpp sheet.cpp shipped_sheets.cpp)
target_link_libraries(database PUBLIC fmt::fmt-header-only nlohmann_json::nlohmann_json)
