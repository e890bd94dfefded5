# weft_module(NAME [PUBLIC libraries...] [PRIVATE libraries...]) makes the library weft_NAME from src/NAME.
# A module compiles as one unit, so that the large library headers are read once for it and not once a file.
function(weft_module name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cc)
  add_library(weft_${name} STATIC ${sources})
  target_include_directories(weft_${name} PUBLIC include PRIVATE src)
  target_link_libraries(weft_${name} ${ARGN})
  target_compile_definitions(weft_${name} PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
  # Designated initialisers leave members out on purpose.
  target_compile_options(weft_${name} PRIVATE -Wall -Wextra -Wno-missing-field-initializers)
  # In a unity build g++ takes source files for headers, and so objects to their private types.
  target_compile_options(weft_${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  # g++ 12 sees overlapping copies in plain std::string concatenation (GCC bug 105329).
  target_compile_options(weft_${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
  set_target_properties(weft_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                                                COMPILE_WARNING_AS_ERROR ${WEFT_WERROR})
endfunction()
