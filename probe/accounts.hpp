#pragma once

// Users and groups. The dynamic probe asks NSS, and so knows LDAP's; the static one reads the files in /etc.

#include "base/text.hpp"

namespace gpuready {

struct Account {
  std::string name;
  uint32_t uid = 0;
  uint32_t gid = 0;
  std::string home;
  std::vector<uint32_t> groups;  // The groups that a login would get.
};

// By name, or else by number.
std::optional<Account> find_account(const std::string& user);
std::optional<uint32_t> find_group(const std::string& name);
// "" if the gid has no name.
std::string group_name(uint32_t gid);

}  // namespace gpuready
