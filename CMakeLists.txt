cmake_minimum_required(VERSION 3.25)
project(weft VERSION 0.1.0 LANGUAGES CXX)

option(WEFT_TESTS "Build the tests" ON)
option(WEFT_WERROR "Treat warnings in src/ as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(cmake/dependencies.cmake)
include(cmake/modules.cmake)
include(cmake/sanitizers.cmake)

# A module uses only those above it: see docs/architecture.md.
weft_module(base PUBLIC Boost::headers fmt::fmt nlohmann_json::nlohmann_json spdlog::spdlog
                 PRIVATE ${CCTZ} ICU::uc OpenSSL::Crypto PkgConfig::zstd)
weft_module(model PUBLIC weft_base)
weft_module(expr PUBLIC weft_base)
weft_module(workflow PUBLIC weft_expr PRIVATE ${CCTZ} PkgConfig::re2 yaml-cpp)
weft_module(matrix PUBLIC weft_workflow)
weft_module(scheduler PUBLIC weft_model weft_matrix)
weft_module(store PUBLIC weft_model PRIVATE SQLite::SQLite3)
weft_module(git PUBLIC weft_base PRIVATE OpenSSL::Crypto PkgConfig::git2)
weft_module(net PUBLIC weft_base PRIVATE Boost::url OpenSSL::SSL)
weft_module(protocol PUBLIC weft_expr weft_model weft_git)
weft_module(runner PUBLIC weft_protocol weft_net weft_git weft_workflow
                   PRIVATE EXPAT::EXPAT PkgConfig::archive PkgConfig::re2)
weft_module(insight PUBLIC weft_model weft_matrix PRIVATE PkgConfig::re2)
weft_module(simulation PUBLIC weft_scheduler weft_insight)
weft_module(engine PUBLIC weft_scheduler weft_store weft_git weft_net weft_protocol PRIVATE PkgConfig::re2)
weft_module(judge PUBLIC weft_engine weft_insight)
weft_module(forge PUBLIC weft_judge PRIVATE PkgConfig::re2)
weft_module(pools PUBLIC weft_engine PRIVATE weft_runner)
weft_module(history PUBLIC weft_judge weft_simulation PRIVATE Boost::json PkgConfig::re2)
weft_module(api PUBLIC weft_forge weft_history PRIVATE weft_runner PkgConfig::re2)
weft_module(cli PUBLIC weft_api weft_pools weft_runner PRIVATE CLI11::CLI11)

include(cmake/page.cmake)

add_executable(weft src/main.cc)
target_link_libraries(weft PRIVATE weft_cli)
include(cmake/install.cmake)

if(WEFT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
