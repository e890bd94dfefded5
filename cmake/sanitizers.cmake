# The builds of `./dev test --sanitize` and `./dev fuzz`.
set(WEFT_SANITIZE "" CACHE STRING "Build with sanitizers: address, thread, or fuzzer (which needs clang)")

set(memory_checks -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
if(WEFT_SANITIZE STREQUAL "address")
  add_compile_options(${memory_checks} -O0 -g1 -D_GLIBCXX_ASSERTIONS)
  # As a shared library beside ASan's, g++'s UBSan ignores log_path.
  add_link_options(${memory_checks} $<$<CXX_COMPILER_ID:GNU>:-static-libasan$<SEMICOLON>-static-libubsan>)
elseif(WEFT_SANITIZE STREQUAL "thread")
  add_compile_options(-fsanitize=thread -O0 -g1)
  add_link_options(-fsanitize=thread)
elseif(WEFT_SANITIZE STREQUAL "fuzzer")
  add_compile_options(${memory_checks} -fsanitize=fuzzer-no-link -O1 -g1 -D_GLIBCXX_ASSERTIONS)
  add_link_options(${memory_checks})
elseif(WEFT_SANITIZE)
  message(FATAL_ERROR "WEFT_SANITIZE must be address, thread or fuzzer")
endif()
