verbcheck_folder(USES verbcheck_transport nlohmann_json::nlohmann_json PRIVATE Boost::headers yaml-cpp fmt::fmt)
