# What goes into a recorded program. hpcmem finds this folder from its own path, in the build tree
# and where it is installed.
set(folder ${PROJECT_BINARY_DIR}/${HPCMEM_RUNTIME_FOLDER})

add_library(hpcmem_cc STATIC cc/built.c cc/start.c cc/stop.c)
set(libraries hpcmem_cc)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(back_end x86_64)
  set(decoder Zydis)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(back_end aarch64)
endif()

if(back_end)
  file(GLOB tracer_sources CONFIGURE_DEPENDS *.c ${back_end}/*.c)
  add_library(hpcmem_tracer SHARED ${tracer_sources})
  find_package(Threads REQUIRED)
  target_link_libraries(hpcmem_tracer PRIVATE Threads::Threads ${decoder} ${CMAKE_DL_LIBS})
  target_link_options(hpcmem_tracer PRIVATE
    -fno-sanitize=all LINKER:-z,nodelete LINKER:-z,now LINKER:-z,defs)
  set_target_properties(hpcmem_tracer PROPERTIES
    C_VISIBILITY_PRESET hidden INSTALL_RPATH_USE_LINK_PATH ON)
  list(APPEND libraries hpcmem_tracer)
endif()

foreach(library ${libraries})
  target_include_directories(${library} PRIVATE ..)
  # The dispatcher relies on run_natively being called, so nothing may inline it.
  target_compile_options(${library} PRIVATE -fno-sanitize=all -fno-lto)
  set_target_properties(${library} PROPERTIES POSITION_INDEPENDENT_CODE ON
    LIBRARY_OUTPUT_DIRECTORY ${folder} ARCHIVE_OUTPUT_DIRECTORY ${folder})
endforeach()
add_custom_target(hpcmem_runtime DEPENDS ${libraries})

configure_file(cc/hpcmem.h ${folder}/include/hpcmem.h COPYONLY)
install(TARGETS ${libraries} DESTINATION ${HPCMEM_RUNTIME_FOLDER})
install(FILES cc/hpcmem.h DESTINATION ${HPCMEM_RUNTIME_FOLDER}/include)
