# The targets of the ROS wheels from PyPI name the Python headers of the machine that built them.
# Packages that find ours get this repair too. It changes nothing in a stock ROS 2.
function(fairx_allocation_repair_wheels)
  get_directory_property(targets IMPORTED_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(includes ${target} INTERFACE_INCLUDE_DIRECTORIES)
    if(includes MATCHES "/opt/python/")
      list(FILTER includes EXCLUDE REGEX "^/opt/python/")
      set_property(TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${includes})
    endif()
  endforeach()
endfunction()
cmake_language(DEFER CALL fairx_allocation_repair_wheels)
