# Bundles src/web, for src/api/page.cc to embed.
find_program(NODE node REQUIRED)
find_program(NPM npm REQUIRED)
set(web ${PROJECT_SOURCE_DIR}/src/web)
set(page ${PROJECT_BINARY_DIR}/page)
set(page_files ${page}/index.html ${page}/app.js ${page}/app.css ${page}/icon.svg)

file(GLOB web_entries CONFIGURE_DEPENDS ${web}/*.*)
file(GLOB web_sources CONFIGURE_DEPENDS ${web}/*/*.ts ${web}/*/*.tsx ${web}/*/*.css)
list(FILTER web_sources EXCLUDE REGEX /node_modules/)

add_custom_command(OUTPUT ${page}/installed DEPENDS ${web}/package-lock.json
                   COMMAND ${NPM} ci --prefix ${web} --no-audit --no-fund --ignore-scripts --loglevel=error
                   COMMAND ${CMAKE_COMMAND} -E touch ${page}/installed
                   COMMENT "Installing the page's npm packages" VERBATIM)
add_custom_command(OUTPUT ${page_files} DEPENDS ${page}/installed ${web_entries} ${web_sources}
                   COMMAND ${NODE} ${web}/build.mjs ${page}
                   COMMENT "Bundling the page" VERBATIM)
add_custom_target(page DEPENDS ${page_files})

# Apart from its module's unit, so that a change to the page recompiles little.
set_source_files_properties(src/api/page.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON OBJECT_DEPENDS "${page_files}"
                                                       COMPILE_DEFINITIONS WEFT_PAGE_FOLDER="${page}")
add_dependencies(weft_api page)
