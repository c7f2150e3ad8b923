gpuready_library(udev SMALL LINKS formats)

# The fixes print the shipped rules, so those are built in.
foreach(family kfd render board)
  set(rule_file ${CMAKE_CURRENT_SOURCE_DIR}/rules/99-gpuready-${family}.rules)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${rule_file})
  file(STRINGS ${rule_file} ${family}_rule)
endforeach()
configure_file(shipped_rules.hpp.in generated/udev/shipped_rules.hpp @ONLY)
target_include_directories(udev PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/generated)

install(DIRECTORY rules/ DESTINATION share/gpuready/udev)
