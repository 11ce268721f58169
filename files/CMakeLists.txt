verbcheck_folder(USES verbcheck_transport nlohmann_json::nlohmann_json PRIVATE yaml-cpp fmt::fmt)
