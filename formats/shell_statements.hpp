#pragma once

#include "formats/statements.hpp"

namespace gpuready {

// The lines of a script that start a command. One is standalone if it is all of a command outside every block.
std::vector<Statement> shell_statements(std::string_view script);

}  // namespace gpuready
