cmake_minimum_required(VERSION 3.18)
project(hpcmem VERSION 0.2.0 LANGUAGES C
  DESCRIPTION "MPI batch analyzer of memory traffic")

option(HPCMEM_TESTS "Build the tests" ON)
option(HPCMEM_WERROR "Treat compiler warnings as errors" OFF)
option(HPCMEM_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(HPCMEM_FUZZ "Build the libFuzzer targets; needs Clang" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes
                    -Wmissing-prototypes -Wvla -Wundef)
if(HPCMEM_WERROR)
  add_compile_options(-Werror)
endif()

if(HPCMEM_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=address,undefined)
  if(CMAKE_C_COMPILER_ID MATCHES "Clang")
    # Clang also objects to adding 0 to the null pointer of an empty array.
    add_compile_options(-fno-sanitize=pointer-overflow -Wno-pass-failed)
  endif()
endif()
if(HPCMEM_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

set(HPCMEM_RUNTIME_FOLDER lib/hpcmem)
add_subdirectory(src)

include(GNUInstallDirs)
install(TARGETS hpcmem)
add_subdirectory(jobs/packaging)

if(HPCMEM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
