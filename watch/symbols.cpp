#include "watch/symbols.hpp"

#include <cxxabi.h>
#include <elf.h>

#include <cstring>
#include <memory>

#include "base/child.hpp"
#include "base/elf.hpp"
#include "base/files.hpp"
#include "base/format.hpp"

namespace gpuready {
namespace {

constexpr size_t kLongestSymbolShown = 200;
constexpr uint64_t kLongestSymbol = 4096;
constexpr uint64_t kSymbolsAtOnce = 1 << 15;

struct NamedFrame {
  CodePlace place;
  std::string function;
  std::string line;
};

void name_functions(const ElfFile& elf, const ElfSection& symbols, const ElfSection& names,
                    const std::vector<NamedFrame*>& frames) {
  constexpr uint64_t kPiece = kSymbolsAtOnce * sizeof(Elf64_Sym);
  for (uint64_t done = 0; done < symbols.size; done += kPiece) {
    const auto piece = elf.read(symbols.offset + done, std::min(kPiece, symbols.size - done));
    if (!piece) return;
    for (size_t at = 0; at + sizeof(Elf64_Sym) <= piece->size(); at += sizeof(Elf64_Sym)) {
      Elf64_Sym symbol;
      std::memcpy(&symbol, piece->data() + at, sizeof symbol);
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_name >= names.size) continue;
      for (NamedFrame* frame : frames) {
        if (!frame->function.empty() || frame->place.address - symbol.st_value >= symbol.st_size) continue;
        const std::string text =
            elf.read(names.offset + symbol.st_name, std::min(kLongestSymbol, names.size - symbol.st_name)).value_or("");
        frame->function = demangled(text.substr(0, text.find('\0')));
      }
    }
  }
}

// With inlining, addr2line gives each address a list of lines, and the last is in the frame's own function.
void name_lines(const std::string& module, const std::vector<NamedFrame*>& frames) {
  ChildSpec spec{.argv = {"addr2line", "-a", "-i", "-e", module}, .timeout = std::chrono::seconds(3)};
  for (const NamedFrame* frame : frames) spec.argv.push_back(format("{:#x}", frame->place.address));
  size_t addresses = 0;
  for (const std::string& line : lines(run_child(spec).out)) {
    if (line.starts_with("0x")) {
      ++addresses;
    } else if (addresses - 1 < frames.size() && !contains(line, "?") && !line.ends_with(":0")) {
      frames[addresses - 1]->line = line.substr(0, line.find(" (discriminator"));
    }
  }
}

void name_frames(const std::string& module, const std::vector<NamedFrame*>& frames) {
  const auto elf = ElfFile::open(module);
  if (!elf || !elf->is_64_bit()) return;
  const std::vector<ElfSection> sections = elf->sections().value_or({});
  const auto section = [&](std::string_view name) { return std::ranges::find(sections, name, &ElfSection::name); };
  for (const auto& [symbols, names] : {std::pair{".symtab", ".strtab"}, {".dynsym", ".dynstr"}}) {
    if (section(symbols) == sections.end() || section(names) == sections.end()) continue;
    name_functions(*elf, *section(symbols), *section(names), frames);
  }
  if (section(".debug_line") != sections.end()) name_lines(module, frames);
}

Strings describe_each(const std::vector<CodePlace>& frames) {
  std::vector<NamedFrame> named;
  for (const CodePlace& place : frames) named.push_back({place});
  std::map<std::string, std::vector<NamedFrame*>> by_module;
  for (NamedFrame& frame : named) by_module[frame.place.module].push_back(&frame);
  for (const auto& [module, its_frames] : by_module) name_frames(module, its_frames);

  Strings described;
  for (auto frame = named.begin(); frame != named.end();) {
    const auto next = std::find_if(frame + 1, named.end(), [&](const NamedFrame& later) {
      return !frame->function.empty() || !later.function.empty() || later.place.module != frame->place.module;
    });
    const std::string place = frame->place.module.empty()
                                  ? "code made at run time"
                                  : format("{}+{:#x}", base_name(frame->place.module), frame->place.address);
    if (frame->function.empty()) {
      described.push_back(next - frame == 1 ? place : format("{}, and {} more there", place, next - frame - 1));
    } else {
      described.push_back(format("{} ({})", frame->function, frame->line.empty() ? place : frame->line));
    }
    frame = frame->function == "main" ? named.end() : next;
  }
  return described;
}

}  // namespace

std::string demangled(const std::string& symbol) {
  const std::unique_ptr<char, decltype(&std::free)> plain(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr) : nullptr, std::free);
  const std::string name = plain ? plain.get() : symbol;
  return name.size() > kLongestSymbolShown ? name.substr(0, kLongestSymbolShown) + "..." : name;
}

Strings describe_frames(const std::vector<CodePlace>& frames) {
  constexpr size_t kFramesInsideShown = 2;
  const auto is_tracers = [](const CodePlace& place) {
    return base_name(real_path(place.module)) == "libgpuready-tracer.so";
  };
  const auto callers = std::find_if(frames.rbegin(), frames.rend(), is_tracers).base();
  std::vector<CodePlace> inside(frames.begin(), callers);
  std::erase_if(inside, is_tracers);
  const size_t hidden = inside.size() - std::min(inside.size(), kFramesInsideShown);
  inside.resize(inside.size() - hidden);

  Strings described = describe_each(inside);
  if (hidden > 0) described.push_back(format("({} inside the runtime)", counted(hidden, "more frame")));
  append(described, describe_each({callers, frames.end()}));
  return described;
}

std::optional<CodePlace> place_in_process(int process, uint64_t address) {
  constexpr size_t kLargestMap = size_t{64} << 20;
  for (const std::string& line : lines(read_file(format("/proc/{}/maps", process), kLargestMap).value_or(""))) {
    const Strings fields = words(replace_all(line.substr(0, line.find('/')), "-", " "));
    const auto number = [&](size_t index) { return parse_unsigned(fields[index], 16).value_or(0); };
    if (!contains(line, "/") || fields.size() < 6 || address < number(0) || address >= number(1)) continue;
    const std::string module = line.substr(line.find('/'));
    const uint64_t offset = address - 1 - number(0) + number(fields.size() - 3);
    const auto elf = ElfFile::open(module);
    for (const ElfSection& section : elf ? elf->sections().value_or({}) : std::vector<ElfSection>{}) {
      if (offset - section.offset < section.size) return CodePlace{module, offset - section.offset + section.address};
    }
    return CodePlace{module, offset};
  }
  return std::nullopt;
}

}  // namespace gpuready
