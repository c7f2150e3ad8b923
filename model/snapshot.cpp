#include "model/snapshot.hpp"

namespace gpuready {

std::optional<std::string> Subject::variable(const std::string& key) const {
  const auto found = environment.find(key);
  if (found == environment.end()) return std::nullopt;
  return found->second;
}

bool Gpu::bound() const { return !driver.empty() && !has(Strings{"vfio-pci", "pci-stub", "pciback"}, driver); }

const Gpu* Snapshot::gpu(std::string_view id) const {
  const auto found = std::ranges::find(gpus, id, &Gpu::id);
  return found == gpus.end() ? nullptr : &*found;
}

const Node* Snapshot::node(std::string_view path) const {
  const auto found = std::ranges::find(nodes, path, &Node::path);
  return found == nodes.end() ? nullptr : &*found;
}

bool Snapshot::checked(std::string_view what) const {
  return std::ranges::find(unchecked, what, &Unchecked::what) == unchecked.end();
}

std::vector<const Gpu*> Snapshot::bound_gpus(Vendor vendor) const {
  std::vector<const Gpu*> bound;
  for (const Gpu& candidate : gpus) {
    if (candidate.bound() && (vendor == Vendor::None || candidate.vendor == vendor)) bound.push_back(&candidate);
  }
  return bound;
}

bool Snapshot::withheld(const Gpu& candidate) const {
  const Node* own = node(candidate.own_node());
  // NVIDIA's toolkit hides the other GPUs' entries in /proc, so not even their nodes' names are known.
  if (own == nullptr) return in_container() && candidate.own_node().empty();
  return own->open == "EPERM" || (in_container() && !own->present && !own->closed_folder_mode);
}

Strings ids_of(const std::vector<const Gpu*>& gpus) {
  Strings ids;
  for (const Gpu* gpu : gpus) ids.push_back(gpu->id);
  return ids;
}

Strings by_card(const Snapshot& machine, const Strings& gpus) {
  Strings names;
  for (const std::string& id : gpus) {
    const Gpu* own = machine.gpu(id);
    const auto is_left_out = [&](const Gpu& other) { return other.card() == own->card() && !has(gpus, other.id); };
    add_once(names, own == nullptr || std::ranges::any_of(machine.gpus, is_left_out) ? id : own->card());
  }
  return names;
}

size_t count_cards(const std::vector<const Gpu*>& gpus) {
  Strings cards;
  for (const Gpu* gpu : gpus) add_once(cards, gpu->card());
  return cards.size();
}

}  // namespace gpuready
