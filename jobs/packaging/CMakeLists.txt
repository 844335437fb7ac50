# What `cmake --install` puts beside the program, and the packages that CPack makes of it all.
set(shared ${CMAKE_INSTALL_DATADIR}/hpcmem)

set(manual ${CMAKE_CURRENT_BINARY_DIR}/hpcmem.1)
set(template ${PROJECT_SOURCE_DIR}/doc/hpcmem.1.in)
add_custom_command(OUTPUT ${manual} DEPENDS manual_writer ${template}
  COMMAND manual_writer ${template} > ${manual})
add_custom_target(manual ALL DEPENDS ${manual})
install(FILES ${manual} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
  RENAME hpcmem)
install(FILES modulefile DESTINATION ${CMAKE_INSTALL_DATADIR}/modulefiles/hpcmem
  RENAME ${PROJECT_VERSION})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/xml DESTINATION ${shared})
install(PROGRAMS ../record.sbatch ../import.sbatch ../analyze.sbatch ../gcov.sbatch ../chain.sh
  DESTINATION ${shared}/jobs)
install(DIRECTORY ../examples DESTINATION ${shared}/jobs)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
  ${PROJECT_SOURCE_DIR}/CONTRIBUTING.md
  DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/doc ${PROJECT_SOURCE_DIR}/hdf5-schemas
  DESTINATION ${CMAKE_INSTALL_DOCDIR} PATTERN *.in EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The hpcmem maintainers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "mpi-default-bin")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "valgrind, linux-perf")
set(CPACK_PACKAGE_DESCRIPTION "hpcmem reads memory traces, profiles and GC logs on any number of MPI ranks,\nand names the loops and arrays that cause a program's memory traffic.")
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME hpcmem-${PROJECT_VERSION})
string(REGEX REPLACE "[][+.*()^$?|]" "\\\\\\0" source_pattern "${PROJECT_SOURCE_DIR}")
set(CPACK_SOURCE_IGNORE_FILES "^${source_pattern}/(build[^/]*|\\.git)(/|$)" "/__pycache__/"
  "/hpcmem-database/")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
