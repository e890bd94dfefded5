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

set(timeout 120)
if(WEFT_SANITIZE)
  set(timeout 600)
endif()

# weft_tests(NAME libraries...) makes the program NAME_tests from tests/NAME.
function(weft_tests name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cc)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE weft_test_support GTest::gmock_main ${ARGN})
  set(properties TIMEOUT ${timeout})
  if(WEFT_SANITIZE STREQUAL "address" AND name STREQUAL "git")
    # The suppressions name libgit2's functions, which only the slow unwinder gets to.
    list(APPEND properties ENVIRONMENT_MODIFICATION ASAN_OPTIONS=string_append::fast_unwind_on_malloc=0)
  endif()
  gtest_discover_tests(${name}_tests TEST_PREFIX ${name}/ DISCOVERY_MODE PRE_TEST PROPERTIES ${properties})
endfunction()

foreach(module base expr workflow matrix scheduler store git net protocol runner insight simulation)
  weft_tests(${module} weft_${module})
endforeach()

weft_tests(chaos weft_scheduler weft_runner)
target_sources(chaos_tests PRIVATE scheduler/world.cc)
target_compile_options(chaos_tests PRIVATE -O1)  # it checks every record after every event

# These drive the built program from outside.
add_library(weft_test_site STATIC site/site.cc)
target_link_libraries(weft_test_site PUBLIC weft_test_support weft_net)
target_compile_definitions(weft_test_site PUBLIC WEFT_PROGRAM="$<TARGET_FILE:weft>")
add_dependencies(weft_test_site weft)
weft_tests(e2e weft_test_site)
weft_tests(forge weft_test_site weft_forge)
weft_tests(history weft_test_site)
weft_tests(pools weft_test_site weft_pools)
weft_tests(package weft_test_site)

file(GLOB browser_tests CONFIGURE_DEPENDS browser/*.test.mjs)
foreach(file ${browser_tests})
  get_filename_component(name ${file} NAME_WE)
  add_test(NAME browser/${name} COMMAND ${NODE} --test ${file})
  set_tests_properties(browser/${name} PROPERTIES TIMEOUT 300 PROCESSORS 3 ENVIRONMENT WEFT_PROGRAM=$<TARGET_FILE:weft>)
endforeach()

foreach(name scheduler fleet)
  add_executable(${name}_bench EXCLUDE_FROM_ALL bench/${name}_bench.cc)
  target_link_libraries(${name}_bench PRIVATE weft_simulation weft_protocol weft_net)
  target_compile_options(${name}_bench PRIVATE -O2)
endforeach()

if(WEFT_SANITIZE STREQUAL "address")
  target_sources(weft PRIVATE sanitizers/leave.cc)
  target_link_options(weft PRIVATE LINKER:--wrap=_Exit)
elseif(WEFT_SANITIZE STREQUAL "thread")
  foreach(program weft store_tests)
    target_sources(${program} PRIVATE sanitizers/exceptions.cc)
    target_link_options(${program} PRIVATE
                        LINKER:--wrap=__cxa_end_catch,--wrap=_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv)
  endforeach()
endif()

# weft_fuzzer(NAME libraries...) makes the program NAME_fuzzer from tests/fuzz/NAME.cc. Other builds never compile it,
# and know of it only for the lint's sake.
function(weft_fuzzer name)
  add_executable(${name}_fuzzer EXCLUDE_FROM_ALL fuzz/${name}.cc)
  target_include_directories(${name}_fuzzer PRIVATE . ../src)
  target_link_libraries(${name}_fuzzer PRIVATE ${ARGN})
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  set_target_properties(${name}_fuzzer PROPERTIES UNITY_BUILD OFF)
endfunction()

weft_fuzzer(commands weft_runner)
weft_fuzzer(expression weft_expr)
weft_fuzzer(protocol weft_runner)
weft_fuzzer(workflow weft_matrix)
