gpuready_library(watch LINKS model)

# The tracer is loaded into other people's programs: so no sanitizer, and nothing exported but the calls that it traces.
file(GLOB tracer_sources CONFIGURE_DEPENDS tracer/*.cpp)
add_library(gpuready-tracer SHARED ${tracer_sources})
set_target_properties(gpuready-tracer PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 VISIBILITY_INLINES_HIDDEN ON)
target_compile_options(gpuready-tracer PRIVATE -O2 -fno-exceptions -fasynchronous-unwind-tables -ftls-model=initial-exec
                                               -fno-sanitize=all)
target_link_options(gpuready-tracer PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc
                                            -Wl,--exclude-libs,ALL,-z,now,-z,defs)
target_link_libraries(gpuready-tracer PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(product gpuready-tracer)
install(TARGETS gpuready-tracer DESTINATION libexec/gpuready)
