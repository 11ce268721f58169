// The parts of a scenario, in the order in which they are read. Each file lists the forms of its own.
#pragma once

#include "harness/compiler/world.hpp"
#include "harness/loader/document.hpp"
#include "harness/scenario.hpp"

namespace verbcheck::harness {

// parameters.cpp
std::vector<Parameter> declare_parameters(World& world, const Document& document, const Settings& settings);

// nodes.cpp
void declare_nodes(World& world, const Document& document);
std::vector<const Form*> node_forms();

// connections.cpp
void declare_connections(World& world, const Document& document);
void set_up_connections(World& world);  // Adds their steps to Layout::setup.
const Form& faults_form();
void declare_faults(World& world, const Document& document);
std::vector<const Form*> connection_forms();

// threads.cpp
void compile_threads(World& world, const Document& document);
std::vector<const Form*> thread_forms();

// expectations.cpp
std::vector<Expectation> read_expectations(World& world, const Document& document, const Settings& settings);
ProfileName read_profile_name(const files::YamlNode& node);
std::vector<const Form*> expectation_forms();

// The family of a buffer, a queue or a connection, which is made at its first declaration.
FamilyId declare_object(World& world, const files::YamlNode& name, Type type, std::size_t dimensions);

}  // namespace verbcheck::harness
