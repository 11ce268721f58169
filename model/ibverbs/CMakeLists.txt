add_subdirectory(wire)
add_subdirectory(library)
add_subdirectory(device_files)
add_subdirectory(server)
