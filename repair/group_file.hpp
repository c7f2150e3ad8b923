#pragma once

// Edits of /etc/group and /etc/gshadow, whose lines both start with the name and end with the members. Each
// "without" undoes its "with" to the byte, and leaves alone what others have changed since.

#include "base/text.hpp"

namespace gpuready {

bool lists_group(const std::string& text, const std::string& group);

// `line` is a whole entry with no members.
std::string with_group(const std::string& text, const std::string& line);
std::string without_group(const std::string& text, const std::string& line);

std::string with_member(const std::string& text, const std::string& group, const std::string& user);
std::string without_member(const std::string& text, const std::string& group, const std::string& user);

// From the system's group database, directories included.
std::optional<uint32_t> find_gid(const std::string& group);
// The highest that `groupadd --system` could take.
std::optional<uint32_t> unused_system_gid();

}  // namespace gpuready
