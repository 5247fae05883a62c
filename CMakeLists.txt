cmake_minimum_required(VERSION 3.18)
project(cuweld VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "CUDA separate compilation under any host compiler and build system")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" cuweld_is_top_level)
option(CUWELD_BUILD_TESTS "Build the tests' programs" OFF)
option(CUWELD_WERROR "Make compiler warnings errors" OFF)
option(CUWELD_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
if(cuweld_is_top_level AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)

add_library(cuweld_flags INTERFACE)
target_compile_options(cuweld_flags INTERFACE -Wall -Wextra $<$<BOOL:${CUWELD_WERROR}>:-Werror>
                       -ffunction-sections -fdata-sections "-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=")
target_compile_definitions(cuweld_flags INTERFACE _GNU_SOURCE CUWELD_VERSION="${PROJECT_VERSION}")
target_include_directories(cuweld_flags INTERFACE src ${CUWELD_DEPENDENCY_HEADERS})
target_link_options(cuweld_flags INTERFACE LINKER:--gc-sections)
if(CUWELD_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(cuweld_flags INTERFACE ${sanitizers})
  target_compile_definitions(cuweld_flags INTERFACE CUWELD_SANITIZE)
  target_link_options(cuweld_flags INTERFACE ${sanitizers})
endif()
target_compile_options(cuweld_flags INTERFACE -std=c17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Every room but the command line.
file(GLOB room_sources CONFIGURE_DEPENDS src/*/*.c)
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
list(REMOVE_ITEM room_sources ${cli_sources})
add_library(cuweld_rooms STATIC ${room_sources})
target_link_libraries(cuweld_rooms PUBLIC cuweld_flags)

# The build tree has the layout of an installed one, so cuweld runs from either.
add_executable(cuweld ${cli_sources})
target_link_libraries(cuweld PRIVATE cuweld_rooms ${CUWELD_STATIC_DEPENDENCIES})
set_target_properties(cuweld PROPERTIES RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/bin>")
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/cuweld)
foreach(name real-ld ld ld.bfd ld.gold ld.lld ld.mold)
  file(CREATE_LINK ../../bin/cuweld ${PROJECT_BINARY_DIR}/libexec/cuweld/${name} SYMBOLIC)
endforeach()
install(TARGETS cuweld DESTINATION bin)
install(DIRECTORY ${PROJECT_BINARY_DIR}/libexec/cuweld DESTINATION libexec)
include(cmake/Library.cmake)
include(cmake/Toolchains.cmake)

if(CUWELD_BUILD_TESTS)
  add_subdirectory(tests)
endif()
