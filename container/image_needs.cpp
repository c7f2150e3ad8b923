#include "container/image_needs.hpp"

#include <cctype>

#include "base/format.hpp"
#include "base/version.hpp"
#include "knowledge/images.hpp"
#include "knowledge/program_builds.hpp"
#include "knowledge/programs.hpp"

namespace gpuready {
namespace {

Strings name_words(std::string name) {
  std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, ' ');
  return words(lower(name));
}

bool has_word_starting(const Strings& given, std::string_view starts) {
  return std::ranges::any_of(given, [&](const std::string& word) { return starts_with_any(word, words(starts)); });
}

std::string tag_of(const std::string& image) {
  const std::string named = image.substr(0, image.find('@'));
  const size_t colon = named.find(':', named.rfind('/') + 1);
  return colon == std::string::npos ? "" : named.substr(colon + 1);
}

std::string leading_version(std::string_view text) {
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  return std::string(number.substr(0, number.find_last_not_of('.') + 1));
}

// "cuda12.4", "cuda-12", "cu124", "rocm6.2", and the tags of the vendors' own base images.
std::string version_in_name(const std::string& image, Api api) {
  const std::string repository = repository_of(image);
  if (repository == "nvidia/cuda" || repository.starts_with("rocm/dev-")) return leading_version(tag_of(image));
  const std::string tag = lower(tag_of(image));
  for (const std::string& mark : words(api == Api::Hip ? "rocm rocm- rocm_" : "cuda cuda- cuda_ cu")) {
    const size_t at = tag.find(mark);
    std::string number = at == std::string::npos ? "" : leading_version(tag.substr(at + mark.size()));
    if (api == Api::Cuda && number.size() == 3 && !contains(number, ".")) number.insert(2, ".");
    const uint64_t major = Version(number).part(0);
    if (api == Api::Hip ? major >= 4 && major < 20 : major >= 9 && major < 20) return number;
  }
  return "";
}

const KnownImage* known_image(const std::string& image) {
  const std::string repository = repository_of(image);
  const auto found = std::ranges::find_if(known_images(), [&](const KnownImage& row) {
    return has(words(row.repositories), repository) || has_word_starting(name_words(repository), row.words);
  });
  return found == known_images().end() ? nullptr : &*found;
}

std::vector<Api> marked_apis(const std::string& name) {
  std::vector<Api> apis;
  for (const ImageMark& mark : kImageMarks) {
    if (has_word_starting(name_words(name), mark.starts)) append(apis, apis_named(mark.api));
  }
  return apis;
}

ImageNeeds guessed_needs(const RunLine& line, const KnownImage* row) {
  // A tag says which build of a repository this is.
  ImageNeeds needs{.apis = marked_apis(tag_of(line.image) + ' ' + line.recipe)};
  for (const ImageMark& mark : kTagWords) {
    const bool is_video = row != nullptr && row->apis == "vaapi";
    if (needs.apis.empty() && !is_video && has(name_words(tag_of(line.image)), mark.starts))
      needs.apis = apis_named(mark.api);
  }
  if (needs.apis.empty()) needs.apis = marked_apis(line.image.substr(0, line.image.find('@')));
  if (needs.apis.empty() && row != nullptr) needs.apis = apis_named(row->apis);
  needs.evidence = format("this is a guess from the name {}", line.image.empty() ? line.recipe : line.image);
  if (needs.vendor() == Vendor::Amd || needs.vendor() == Vendor::Nvidia)
    needs.version = version_in_name(line.image, needs.apis[0]);
  for (const ProgramBuild& build : program_builds()) {
    const std::string image(build.what);
    const bool is_it = repository_of(image) == repository_of(line.image) && tag_of(image) == tag_of(line.image);
    if (build.delivery == Delivery::Image && build.api == Api::Hip && is_it) needs.targets = words(build.targets);
  }
  return needs;
}

struct Declaration {
  Api api;
  std::string version;
};

// Of one variable or label.
std::optional<Declaration> declaration_in(const std::string& name, const std::string& value) {
  const std::string plain = ' ' + join(name_words(name), " ");
  if (value.empty()) return std::nullopt;
  if (plain.ends_with(" cuda version")) return Declaration{Api::Cuda, leading_version(value)};
  if (name == "NVIDIA_REQUIRE_CUDA") return Declaration{Api::Cuda};
  if (plain.ends_with(" rocm version")) return Declaration{Api::Hip, leading_version(value)};
  const bool shows_rocm = name == "ROCM_PATH" || contains(name, ".rocm.") ||
                          (name == "PATH" && contains(value, "/opt/rocm")) ||
                          (has(words(kRocmTargetVariables), name) && contains(value, "gfx"));
  if (!shows_rocm) return std::nullopt;
  return Declaration{Api::Hip,
                     contains(value, "/rocm-") ? leading_version(value.substr(value.find("/rocm-") + 6)) : ""};
}

ImageNeeds declared_needs(const ImageSettings& image) {
  StringMap said = assignments(join(image.environment, "\n"));
  said.insert(image.labels.begin(), image.labels.end());
  ImageNeeds needs{.declared = true};
  for (const auto& [name, value] : said) {
    const auto found = declaration_in(name, value);
    if (!found) continue;
    if (needs.apis.empty() || (needs.version.empty() && !found->version.empty())) {
      needs.evidence = format("the image has {}={}", name, value.substr(0, 100));
      needs.version = found->version;
    }
    add_once(needs.apis, found->api);
    if (has(words(kRocmTargetVariables), name))
      needs.targets = words(replace_all(replace_all(value, ";", " "), ",", " "));
  }
  return needs;
}

// The user's own variables say which back end is meant, where the image does not.
std::vector<Api> apis_of_variables(const RunLine& line) {
  static const StringMap kMeant = {{"HSA_", "hip"},
                                   {"HIP_", "hip"},
                                   {"ROCR_", "hip"},
                                   {"LIBVA_", "vaapi"},
                                   {"VK_", "vulkan"},
                                   {"GGML_VK_", "vulkan"},
                                   {"OLLAMA_VULKAN", "vulkan"},
                                   {"ONEAPI_", "level-zero"}};
  Strings names;
  for (const auto& [start, api] : kMeant) {
    if (!line.flags_where("env", [&name = start](const std::string& set) { return set.starts_with(name); }).empty())
      add_once(names, api);
  }
  // An override is often copied into a file that has no use for it.
  return apis_named(names == Strings{"hip"} ? "hip cuda" : join(names, " "));
}

bool only_talks_to_a_server(const RunLine& line, const KnownImage& row) {
  const Strings said = name_words(line.value("entrypoint") + ' ' + join(line.command, " "));
  const auto says = [&](std::string_view list) { return std::ranges::find_first_of(said, words(list)) != said.end(); };
  return says(row.client_words) && !says(row.server_words);
}

}  // namespace

Vendor ImageNeeds::vendor() const {
  static const std::map<Api, Vendor> kVendors = {
      {Api::Hip, Vendor::Amd}, {Api::Cuda, Vendor::Nvidia}, {Api::LevelZero, Vendor::Intel}};
  return apis.size() == 1 && kVendors.contains(apis[0]) ? kVendors.at(apis[0]) : Vendor::None;
}

ImageNeeds needs_of_image(const RunLine& line, const ImageSettings& image) {
  const KnownImage* row = known_image(line.image.empty() ? line.recipe : line.image);
  ImageNeeds needs = guessed_needs(line, row);
  if (ImageNeeds declared = declared_needs(image); !declared.apis.empty()) {
    if (declared.version.empty() && declared.apis == needs.apis) declared.version = needs.version;
    if (declared.targets.empty()) declared.targets = needs.targets;
    // A program for video or Vulkan is often built on a vendor's image, and serves the others all the same.
    for (const Api api : can_do_without_rocm(needs.apis) ? needs.apis : std::vector<Api>{})
      add_once(declared.apis, api);
    needs = declared;
  }
  if (needs.apis.empty()) needs = {.apis = apis_of_variables(line), .evidence = "this is a guess from its variables"};
  needs.computes_nothing = row != nullptr && (row->only_looks || only_talks_to_a_server(line, *row));
  return needs;
}

bool may_use_rocm(const std::vector<Api>& apis) {
  return apis.empty() || std::ranges::any_of(apis, [](Api api) { return api != Api::VaApi && api != Api::Vulkan; });
}

bool can_do_without_rocm(const std::vector<Api>& apis) { return has(apis, Api::VaApi) || has(apis, Api::Vulkan); }

void forget_absent_kfd(Snapshot& inside) {
  std::erase_if(inside.nodes, [](const Node& node) { return node.kind == NodeKind::Kfd && !node.present; });
}

std::string repository_of(const std::string& image) {
  std::string named = lower(image.substr(0, image.find('@')));
  named = named.substr(0, named.find(':', named.rfind('/') + 1));
  const std::string first = named.substr(0, named.find('/'));
  const bool is_registry = first != named && (first == "localhost" || first.find_first_of(".:") != std::string::npos);
  return is_registry ? named.substr(first.size() + 1) : named;
}

}  // namespace gpuready
