find_package(GTest REQUIRED)
include(GoogleTest)

# Optimising the tests would triple their build time and buy nothing.
set(CMAKE_CXX_FLAGS_RELEASE "-O0")
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(weft_test_support STATIC ${support_sources})
target_include_directories(weft_test_support PUBLIC . ../src)
target_link_libraries(weft_test_support PUBLIC weft_base GTest::gmock GTest::gtest)
target_compile_definitions(weft_test_support PUBLIC WEFT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# weft_tests(NAME libraries...) makes the program NAME_tests from tests/NAME.
function(weft_tests name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cc)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE weft_test_support GTest::gmock_main ${ARGN})
  gtest_discover_tests(${name}_tests TEST_PREFIX ${name}/ DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)
endfunction()

foreach(module base expr workflow matrix scheduler store git net protocol runner insight simulation)
  weft_tests(${module} weft_${module})
endforeach()

weft_tests(chaos weft_scheduler weft_runner)
target_sources(chaos_tests PRIVATE scheduler/world.cc)
target_compile_options(chaos_tests PRIVATE -O1)  # it checks every record after every event

# These drive the built program from outside.
weft_tests(e2e weft_net)
target_compile_definitions(e2e_tests PRIVATE WEFT_PROGRAM="$<TARGET_FILE:weft>")
add_dependencies(e2e_tests weft)

add_executable(scheduler_bench EXCLUDE_FROM_ALL bench/scheduler_bench.cc)
target_link_libraries(scheduler_bench PRIVATE weft_simulation)
target_compile_options(scheduler_bench PRIVATE -O2)
