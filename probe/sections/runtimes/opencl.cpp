#include "probe/sections/runtimes/opencl.hpp"

#include "base/encoding.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "knowledge/icd_drivers.hpp"

namespace gpuready {
namespace {

constexpr size_t kMostIcdFiles = 256;
constexpr size_t kLongestIcdLibrary = 1024;

std::string constant_data(const std::string& path) {
  const auto file = ElfFile::open(path);
  if (!file) return "";
  for (const ElfSection& section : file->sections().value_or({})) {
    if (section.name == ".rodata" && section.size < (1U << 20))
      return file->read(section.offset, section.size).value_or("");
  }
  return "";
}

bool names_32_bit_library(const std::string& library) {
  return std::ranges::any_of(Strings{"32.so", "/i386-linux-gnu/", "/lib32/", "/lib/x86/"},
                             [&](const std::string& mark) { return contains(library, mark); });
}

// The library may be off the search path, or have gained or lost a version suffix.
Strings where_icd_library_is(Finder& finder, const std::string& meant) {
  if (const std::string path = finder.search.find(meant); !path.empty()) return {path};
  const std::string name = base_name(meant);
  const std::string stem = name.substr(0, name.find(".so")) + ".so";
  for (const std::string& candidate : {name, stem, stem + ".2", stem + ".1"}) {
    if (Strings found = finder.elsewhere(candidate); !found.empty()) return found;
  }
  return finder.search.find_by_prefix(stem + '.');
}

// The loader's name is a common guess at what belongs in an ICD file. Boards' drivers bear that name too.
std::string why_no_driver(Finder& finder, const std::string& path) {
  const bool is_loader =
      finder.search.soname(path).starts_with("libOpenCL.so") && !describe_opencl_loader(path).kind.empty();
  return is_loader ? path + " is the OpenCL loader itself" : finder.search.damage(path);
}

Icd resolve_icd(Finder& finder, const std::string& file, const IcdText& text) {
  const IcdDriver known = opencl_driver(text.meant, file);
  Icd icd{.file = file, .library = text.library, .kind = known.kind, .vendor = known.vendor};
  if (!text.library.empty() && text.defect != EntryDefect::Ignored) icd.path = finder.search.find(text.library);
  if (!icd.path.empty()) {
    icd.detail = why_no_driver(finder, icd.path);
    if (icd.detail.empty()) return icd;
    icd.path.clear();
    icd.defect = EntryDefect::Malformed;
    return icd;
  }
  icd.defect = text.defect == EntryDefect::None ? EntryDefect::NotFound : text.defect;
  if (text.meant.empty()) return icd;
  if (names_32_bit_library(text.meant) || file.ends_with("32.icd")) {
    icd.defect = EntryDefect::OtherArchitecture;
  } else if (finder.search.only_foreign(text.meant)) {
    icd.defect = EntryDefect::OtherArchitecture;
    icd.detail = text.meant + " is there only for another architecture";
  }
  if (!finder.search.find(text.meant).empty()) icd.meant = text.meant;
  icd.elsewhere = where_icd_library_is(finder, text.meant);
  return icd;
}

Icd read_icd(Finder& finder, const OpenClLoader& loader, const std::string& file) {
  const auto content = read_regular_file(file, size_t{64} << 10);
  IcdText text{.defect = EntryDefect::Unreadable};
  if (content) text = parse_icd(*content, loader.kind == "khronos");
  if (!file.ends_with(".icd")) text.defect = EntryDefect::Ignored;
  Icd icd = resolve_icd(finder, file, text);
  if (!content) icd.detail = content.error().message;
  return icd;
}

// What is wrong with this value of OCL_ICD_VENDORS, or "". ocl-icd takes any.
std::string why_loader_refuses(const OpenClLoader& loader, const std::string& chosen) {
  if (loader.kind != "khronos") return "";
  if (!is_directory(chosen)) return format("the Khronos loader takes only a folder, and \"{}\" is none", chosen);
  if (!loader.needs_slash || chosen.ends_with('/')) return "";
  return format("this old Khronos loader finds nothing in {0} unless it is written with a final slash: {0}/", chosen);
}

}  // namespace

IcdText parse_icd(std::string_view content, bool whole_file) {
  IcdText text;
  const std::string decoded = as_utf8(content);
  for (const std::string& line : lines(decoded)) {
    if (text.meant.empty() && !trim(line).starts_with('#')) text.meant = trim(line.substr(0, line.find('\0')));
  }
  if (text.meant.size() > 2 && text.meant.front() == '"' && text.meant.back() == '"') {
    text.meant = text.meant.substr(1, text.meant.size() - 2);
  }
  std::string_view taken = whole_file ? content : content.substr(0, content.find('\n'));
  if (taken.ends_with('\n')) taken.remove_suffix(1);
  text.library = taken.substr(0, std::min(taken.find('\0'), kLongestIcdLibrary));
  text.meant.resize(std::min(text.meant.size(), kLongestIcdLibrary));

  if (text.meant.empty()) {
    text.defect = EntryDefect::Empty;
  } else if (decoded != content) {
    text.defect = EntryDefect::ByteOrderMark;
  } else if (contains(text.library, "\r")) {
    text.defect = EntryDefect::CarriageReturn;
  } else if (text.library != text.meant) {
    text.defect = EntryDefect::StrayText;
  }
  return text;
}

// Each loader holds the names of the variables that it reads, and its folder, as constants.
OpenClLoader describe_opencl_loader(const std::string& path) {
  OpenClLoader loader;
  if (is_directory("/run/opengl-driver/etc/OpenCL/vendors")) loader.folder = "/run/opengl-driver/etc/OpenCL/vendors";
  const std::string constants = path.empty() ? "" : constant_data(path);
  const size_t mark = constants.find("/OpenCL/vendors");
  if (mark == std::string::npos) return loader;
  loader.kind = contains(constants, "OPENCL_VENDOR_PATH") ? "ocl-icd" : "khronos";
  loader.needs_slash = loader.kind == "khronos" && contains(constants, "/OpenCL/vendors/");
  const size_t start = constants.rfind('\0', mark) + 1;
  if (constants[start] == '/') loader.folder = constants.substr(start, mark - start) + "/OpenCL/vendors";
  return loader;
}

std::string icd_source(const Finder& finder, const OpenClLoader& loader) {
  std::string folder = loader.kind == "khronos" ? "" : finder.variable("OPENCL_VENDOR_PATH");
  if (folder.empty()) folder = loader.folder;
  const std::string chosen = finder.variable("OCL_ICD_VENDORS");
  const bool file_in_folder = chosen.ends_with(".icd") && !contains(chosen, "/") && exists(folder + '/' += chosen);
  std::string source = chosen.empty() ? folder : (file_in_folder ? folder + '/' += chosen : chosen);
  while (source.size() > 1 && source.ends_with('/')) source.pop_back();
  return source;
}

std::vector<Icd> icds_in_folder(Finder& finder, const OpenClLoader& loader, const std::string& folder) {
  std::vector<Icd> icds;
  const auto names = list_directory(folder);
  if (!names && !names.error().absent()) {
    icds.push_back(resolve_icd(finder, folder, {.defect = EntryDefect::Unreadable}));
    icds.back().detail = names.error().message;
  }
  for (const std::string& name : names.value_or({})) {
    const std::string file = format("{}/{}", folder, name);
    const bool meant_as_icd = lower(name).ends_with(".icd") || lower(name).ends_with(".icd.txt");
    if (meant_as_icd && icds.size() < kMostIcdFiles && !is_directory(file))
      icds.push_back(read_icd(finder, loader, file));
  }
  return icds;
}

std::vector<Icd> find_icds(Finder& finder, const OpenClLoader& loader) {
  std::vector<Icd> icds;
  for (const std::string& library : finder.variable_list("OCL_ICD_FILENAMES")) {
    if (icds.size() < kMostIcdFiles) icds.push_back(resolve_icd(finder, "OCL_ICD_FILENAMES", {library, library}));
  }
  const std::string source = icd_source(finder, loader);
  const std::optional<std::string> chosen = finder.machine.subject.variable("OCL_ICD_VENDORS");
  if (const std::string fault = chosen ? why_loader_refuses(loader, *chosen) : ""; !fault.empty()) {
    icds.push_back({.file = "OCL_ICD_VENDORS",
                    .library = *chosen,

                    .vendor = Vendor::Any,
                    .defect = EntryDefect::Unreadable,
                    .detail = fault});
  } else if (chosen.value_or("").empty() || is_directory(source)) {
    append(icds, icds_in_folder(finder, loader, source));
  } else if (source.ends_with(".icd") && exists(source)) {
    icds.push_back(read_icd(finder, loader, source));
  } else {
    icds.push_back(resolve_icd(finder, "OCL_ICD_VENDORS", {source, source}));
  }
  return icds;
}

}  // namespace gpuready
