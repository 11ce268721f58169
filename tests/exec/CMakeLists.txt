# Programs on plain verbs, linked with the system's libibverbs. They stand for users' own, so they are built
# without sanitizers.
add_library(exec_peers STATIC programs/peers.c)
target_compile_options(exec_peers PUBLIC -g -fno-sanitize=all)
target_link_options(exec_peers PUBLIC -fno-sanitize=all)
target_link_libraries(exec_peers PUBLIC PkgConfig::Verbs)
target_compile_definitions(exec_peers PUBLIC _GNU_SOURCE)
add_custom_target(exec_programs)

function(exec_program name source)
  add_executable(exec_${name} ${source})
  target_link_libraries(exec_${name} PRIVATE exec_peers PkgConfig::RdmaCm Threads::Threads)
  target_link_options(exec_${name} PRIVATE LINKER:--as-needed)
  set_target_properties(exec_${name} PROPERTIES OUTPUT_NAME ${name})
  add_dependencies(exec_programs exec_${name})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS programs/*.c programs/reports/*.c)
list(FILTER sources EXCLUDE REGEX "/(peers|sanitized|unlinked)\\.c$")
foreach(source ${sources})
  cmake_path(GET source STEM name)
  exec_program(${name} ${source})
endforeach()
foreach(sanitizer address thread)
  exec_program(with_${sanitizer} "programs/sanitized.c;programs/peers.c")
  set_target_properties(exec_with_${sanitizer} PROPERTIES LINK_LIBRARIES PkgConfig::Verbs)
  target_compile_definitions(exec_with_${sanitizer} PRIVATE _GNU_SOURCE)
  target_compile_options(exec_with_${sanitizer} PRIVATE -g -fno-sanitize=all -fsanitize=${sanitizer})
  target_link_options(exec_with_${sanitizer} PRIVATE -fno-sanitize=all -fsanitize=${sanitizer})
endforeach()
add_executable(exec_unlinked programs/unlinked.c)
target_compile_options(exec_unlinked PRIVATE -fno-sanitize=all)
target_link_options(exec_unlinked PRIVATE -fno-sanitize=all -static)
set_target_properties(exec_unlinked PROPERTIES OUTPUT_NAME unlinked)
add_dependencies(exec_programs exec_unlinked)
# A spin is as the compiler makes it.
target_compile_options(exec_waits PRIVATE -O1)
# There is no room below such a program, so its rewritten instructions jump upwards.
exec_program(counter_at_a_fixed_address programs/counter.c)
target_link_options(exec_counter_at_a_fixed_address PRIVATE -no-pie)
# Source lines must be found through inlined calls too.
target_compile_options(exec_staging_buffer PRIVATE -O2)
# Each call must stay, with its frame. The second build reaches the C library in the other ways that there are:
# through read-only slots, and through stubs that stand for the functions whose addresses it takes.
exec_program(releases_bound programs/releases.c)
target_link_options(exec_releases_bound PRIVATE -no-pie LINKER:-z,now,-z,relro)
target_compile_options(exec_releases_bound PRIVATE -O0 -fno-builtin -fno-pie)
target_compile_options(exec_releases PRIVATE -O0 -fno-builtin)

verbcheck_suite(verbcheck_files)
add_dependencies(exec_test verbcheck exec_programs)
target_compile_definitions(exec_test PRIVATE VERBCHECK_PROGRAM="$<TARGET_FILE:verbcheck>"
                                                      PROGRAMS_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")

file(GLOB inside CONFIGURE_DEPENDS inside/*.cpp)
add_executable(exec_verbs ${inside})
target_link_libraries(exec_verbs PRIVATE test_main efa PkgConfig::Verbs PkgConfig::RdmaCm Threads::Threads)
add_dependencies(exec_verbs verbcheck)
add_test(NAME exec_verbs COMMAND verbcheck exec --repeat 3 --time-limit 60s --allow completion-error
                                 -- $<TARGET_FILE:exec_verbs>)
foreach(link iwarp efa)
  add_test(NAME exec_${link} COMMAND verbcheck exec --link ${link} --nics 2 --repeat 3 --time-limit 60s
                                     --allow completion-error -- $<TARGET_FILE:exec_verbs> --run_test=${link})
  set_tests_properties(exec_${link} PROPERTIES LABELS exec TIMEOUT 600)
endforeach()
add_test(NAME exec_efa_lost_peer COMMAND verbcheck exec --link efa --nics 2 --time-limit 60s
                                         -- $<TARGET_FILE:exec_verbs> --run_test=efa/a_send_to_a_destroyed_*)
set_tests_properties(exec_efa_lost_peer PROPERTIES LABELS exec TIMEOUT 600)

add_test(NAME exec_tools COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tools $<TARGET_FILE:verbcheck>)
add_test(NAME exec_repeats COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/repeats $<TARGET_FILE:verbcheck>)
add_test(NAME exec_pyverbs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/pyverbs $<TARGET_FILE:verbcheck>)
# The verbs backend on the replacement library. The cases provoke failed completions, and use a stale region.
add_test(NAME exec_conformance
         COMMAND verbcheck exec --time-limit 300s --allow completion-error --allow buffer-in-use
                 -- $<TARGET_FILE:conformance_test> -- verbs rc verbcheck0 verbcheck0)
foreach(link infiniband roce)
  add_test(NAME exec_conformance_cm_${link}
           COMMAND verbcheck exec --link ${link} --time-limit 300s --allow completion-error --allow buffer-in-use
                   -- $<TARGET_FILE:conformance_test> --run_test=requests:life_cycle -- verbs-cm rc verbcheck0 verbcheck0)
  set_tests_properties(exec_conformance_cm_${link} PROPERTIES LABELS exec TIMEOUT 600)
endforeach()
foreach(profile efa intel-e810-iwarp)
  add_test(NAME exec_conformance_${profile}
           COMMAND verbcheck exec --profile ${profile} --time-limit 300s --allow completion-error --allow buffer-in-use
                   -- $<TARGET_FILE:conformance_test> -- verbs ${profile} verbcheck0 verbcheck0)
  set_tests_properties(exec_conformance_${profile} PROPERTIES LABELS exec TIMEOUT 600)
endforeach()
set_tests_properties(exec_test exec_verbs exec_tools exec_repeats exec_pyverbs exec_conformance
                     PROPERTIES LABELS exec TIMEOUT 600)
