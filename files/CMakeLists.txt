verbcheck_folder(USES verbcheck_transport PRIVATE yaml-cpp fmt::fmt nlohmann_json::nlohmann_json)
