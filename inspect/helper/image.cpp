#include "inspect/helper/image.hpp"

#include "base/files.hpp"
#include "base/format.hpp"
#include "model/json_codec.hpp"

namespace gpuready {
namespace {

constexpr int kDeepestIndex = 4;

struct Manifest {
  std::string settings;
  Strings layers;
};

Json document(const ArchiveContent& content, const std::string& path) {
  const auto json = parse_json(lookup(content.documents, normal_path(path)));
  if (!json) throw Unreadable(format("{} is missing or damaged: {}", path, json.error().message));
  return *json;
}

std::string blob_of(const Json& descriptor) {
  return "/blobs/" + replace_all(descriptor.at("digest").get<std::string>(), ":", "/");
}

Manifest read_manifest(const ArchiveContent& content) {
  if (content.documents.contains("/manifest.json")) {
    const Json images = document(content, "/manifest.json");
    if (images.size() > 1) throw Unreadable(format("it holds {} images; save one at a time", images.size()));
    return {images.at(0).at("Config").get<std::string>(), images.at(0).at("Layers").get<Strings>()};
  }
  // An index lists every platform, but only those that were pulled are in the archive.
  Json node = document(content, "/index.json");
  for (int level = 0; level < kDeepestIndex && node.contains("manifests"); ++level) {
    const Json& choices = node.at("manifests");
    const auto present = std::find_if(choices.begin(), choices.end(),
                                      [&](const Json& choice) { return content.documents.contains(blob_of(choice)); });
    if (present == choices.end()) throw Unreadable("it has none of the images that its index lists");
    node = document(content, blob_of(*present));
  }
  Manifest manifest{blob_of(node.at("config"))};
  for (const Json& layer : node.at("layers")) manifest.layers.push_back(blob_of(layer));
  return manifest;
}

void stack_layer(const ArchiveContent& layer, Listing& files) {
  for (const std::string& whiteout : layer.deletions) {
    const std::string name = base_name(whiteout).substr(4);
    const std::string deleted = normal_path(format("{}/{}", parent_path(whiteout), name == ".wh..opq" ? "" : name));
    files.erase(deleted);
    files.erase(files.lower_bound(deleted + '/'), files.lower_bound(deleted + char{'/' + 1}));
  }
  for (const auto& [path, file] : layer.files) files[path] = file;
}

StringMap code_variables(const Json& settings) {
  StringMap variables;
  const Json::json_pointer list("/config/Env");
  if (!settings.contains(list) || !settings.at(list).is_array()) return variables;
  for (const std::string& entry : settings.at(list).get<Strings>()) {
    const size_t equals = entry.find('=');
    const bool chooses_code = entry.starts_with("HSA_") || entry.starts_with("TORCH_BLAS_");
    if (chooses_code && equals != std::string::npos) variables[entry.substr(0, equals)] = entry.substr(equals + 1);
  }
  return variables;
}

}  // namespace

bool is_saved_image(const ArchiveContent& content) {
  return contains(lookup(content.documents, "/manifest.json"), "\"Layers\"") ||
         contains(lookup(content.documents, "/index.json"), "\"manifests\"");
}

Result<Build> describe_image(const ArchiveContent& content, const std::string& name) try {
  const Manifest manifest = read_manifest(content);
  Listing files = content.files;
  for (const std::string& written : manifest.layers) {
    const std::string path = normal_path(written);
    // A layer with no files is only zeros, and so was not taken for an archive.
    const auto layer = content.inner.find(content.links.contains(path) ? content.links.at(path) : path);
    if (layer != content.inner.end()) stack_layer(layer->second, files);
  }
  Build build = describe_build(files, name, BuildKind::Image);
  build.variables = code_variables(document(content, manifest.settings));
  build.open_ended = true;
  return build;
} catch (const std::exception& damage) {
  return Error{format("{}: the image cannot be read: {}", name, damage.what())};
}

}  // namespace gpuready
