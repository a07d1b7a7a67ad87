cmake_minimum_required(VERSION 3.16)
project(vfss_ros)

find_package(ament_cmake REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces}
  DEPENDENCIES builtin_interfaces geometry_msgs sensor_msgs std_msgs
)

# The generated messages already claim the Python package, so ament_python_install_package would
# clash with them. The sources go into the same folder.
ament_get_python_install_dir(python_dir)
install(DIRECTORY ${PROJECT_NAME}/ DESTINATION ${python_dir}/${PROJECT_NAME}
  PATTERN __pycache__ EXCLUDE PATTERN *.msg EXCLUDE
)
# The sources have only links to these, for writing bags.
file(GLOB definitions msg/*.msg scripts/wheels/vision_msgs/msg/*.msg)
install(FILES ${definitions} DESTINATION ${python_dir}/${PROJECT_NAME}/data/msg)
install(PROGRAMS scripts/segment_node scripts/tagger_node DESTINATION lib/${PROJECT_NAME})
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
