#include "report/redaction.hpp"

#include <cctype>
#include <functional>

#include "base/format.hpp"
#include "knowledge/programs.hpp"
#include "queries/log_events.hpp"
#include "queries/permissions.hpp"
#include "report/pasteable.hpp"
#include "report/private_paths.hpp"
#include "report/pseudonym_words.hpp"

namespace gpuready {
namespace {

// Visits every text of a listed struct. `field` is the name of the field that holds it.
struct TextWalker {
  std::function<void(std::string& text, std::string_view field)> on_text;
  std::function<void(Private& secret)> on_private;

  template <class... Fields>
  void operator()(std::string_view names, Fields&... fields) {
    const Strings each = words(replace_all(names, ",", " "));
    size_t next = 0;
    (walk(fields, each[next++]), ...);
  }

  template <class T>
  void walk(T& value, std::string_view field) {
    if constexpr (std::is_same_v<T, std::string>) {
      on_text(value, field);
    } else if constexpr (std::is_same_v<T, Private>) {
      on_private(value);
    } else if constexpr (requires { value.visit_fields(*this); }) {
      value.visit_fields(*this);
    } else if constexpr (requires { value.valueless_by_exception(); }) {
      std::visit([&](auto& held) { walk(held, field); }, value);
    } else if constexpr (requires { value.has_value(); }) {
      if (value) walk(*value, field);
    } else if constexpr (requires { typename T::mapped_type; }) {
      for (auto& entry : value) walk(entry.second, field);
    } else if constexpr (requires { value.begin(); }) {
      for (auto& item : value) walk(item, field);
    }
  }
};

bool is_word_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; }

// Whole words only: a user named "al" must not change "local". `haystack` is the text, or its lower case.
std::string replace_word(const std::string& text, const std::string& haystack, const std::string& word,
                         std::string_view substitute) {
  if (word.empty()) return text;
  std::string result;
  size_t copied = 0;
  for (size_t at = 0; (at = haystack.find(word, at)) != std::string::npos; at += word.size()) {
    const size_t end = at + word.size();
    if ((at > 0 && is_word_letter(text[at - 1])) || (end < text.size() && is_word_letter(text[end]))) continue;
    result.append(text, copied, at - copied).append(substitute);
    copied = end;
  }
  return result.append(text, copied);
}

bool is_vendors_host(const std::string& host) {
  static const Strings kDomains =
      words("radeon.com amd.com nvidia.com intel.com pytorch.org github.com docker.io debian.org ubuntu.com");
  return host == "mirror" ||
         std::ranges::any_of(kDomains, [&](const auto& domain) { return ('.' + host).ends_with('.' + domain); });
}

// An address keeps its scheme, and the rest only at a vendor's public host. A query may be a token anywhere.
std::string without_addresses(std::string text) {
  for (size_t at = 0; (at = text.find("://", at)) != std::string::npos;) {
    at += 3;
    const size_t end = std::min(text.find_first_of("'\"` \n", at), text.size());
    std::string address = text.substr(at, end - at);
    if (address.empty() || address.starts_with('/')) continue;
    address.erase(0, address.substr(0, address.find('/')).rfind('@') + 1);
    text.replace(
        at, end - at,
        is_vendors_host(address.substr(0, address.find('/'))) ? address.substr(0, address.find('?')) : "remote");
  }
  return text;
}

// An account or a host with such a name identifies nobody, and replacing the word would change the facts.
bool is_common_word(const std::string& word) {
  static const Strings kCommon =
      words("host localhost nobody ubuntu debian fedora arch arm dev sys cpu ok none mali default /usr/sbin");
  const auto is_digit = [](unsigned char letter) { return std::isdigit(letter) != 0; };
  if (std::ranges::none_of(word, [](unsigned char letter) { return letter > '9'; })) return true;
  return has(kCommon, word) || (is_common_name(word) && std::ranges::none_of(word, is_digit));
}

// A package makes such an account, alike on every machine. Any other system account may be named after a firm.
bool is_packages_account(const std::string& name) {
  static const Strings kAccounts = words(
      "ollama llama llama-server localai vllm comfyui open-webui jellyfin emby plex tdarr frigate immich photoprism "
      "zoneminder motion boinc fah-client fahclient foldingathome slurm jupyter jupyterhub www-data "
      "nvidia-persistenced "
      "gpuready");
  return has(kAccounts, name);
}

// The vendors' own, whose names say which runtime a report is about.
bool is_public_image(std::string name) {
  static const Strings kPublishers = words("rocm/ nvidia/ nvcr.io/nvidia/ intel/ pytorch/ tensorflow/ ollama/ vllm/");
  if (name.starts_with("docker.io/")) name.erase(0, name.find('/') + 1);
  return starts_with_any(name, kPublishers);
}

class Pseudonyms {
 public:
  explicit Pseudonyms(const Snapshot& snapshot) {
    add_account(snapshot.subject);
    add_host(snapshot.system.host_name.text);
    for (const Gpu& gpu : snapshot.gpus) add_uuid(gpu.uuid.text, gpu.index);
    int next = 0x100;
    for (const Gpu& gpu : snapshot.gpus) add_uuid(gpu.identity(), next++);
    for (const auto& card : snapshot.state.cards) add_uuid(card.second.uuid.text, next++);
    for (const Node& node : snapshot.nodes) {
      if (node.gid < kFirstSiteGid || is_group_pseudonym(node.group)) continue;
      add(node.group, format("{}-{}", is_gpu_group(node.group) ? "site-gpu" : "site-group", node.gid));
    }
    for (const ProgramFacts& facts : snapshot.programs) add_program(facts);
    for (const Build& build : snapshot.workload.builds) {
      if (build.kind == BuildKind::Image) add_image(build.path);
    }
    for (const char* name : {"DOCKER_HOST", "CONTAINER_HOST"}) add_address(lookup(snapshot.subject.environment, name));
    for (const char* name : {"DOCKER_CONTEXT", "CONTAINER_CONNECTION"}) add(lookup(snapshot.subject.environment, name));
    for (const Engine& engine : snapshot.containers.engines) {
      if (engine.endpoint_source.starts_with("context "))
        add(engine.endpoint_source.substr(engine.endpoint_source.find(' ') + 1));
    }
  }

  // The longest comes first, so that none is left in part.
  void add(const std::string& secret, const std::string& pseudonym = "redacted") {
    const std::string word = lower(secret);
    if (is_common_word(word) || is_packages_account(word)) return;
    if (std::ranges::count(entries_, word, &Entry::first) > 0) return;
    insert(word, pseudonym);
  }

  void add_image(const std::string& image) {
    if (is_public_image(image)) return;
    add(image, "private-image");
    if (contains(image, "/")) add_host(image.substr(0, image.find_first_of(":/")));
  }

  // An address with a scheme is seen to wherever it stands, but its host may be named alone too.
  void add_address(const std::string& address) {
    if (address.starts_with("unix://") || address.starts_with('/')) return;
    std::string host = address.substr(contains(address, "://") ? address.find("://") + 3 : 0);
    if (!contains(address, "://") && !host.empty()) insert(lower(address), "private-host");
    host.erase(0, host.rfind('@') + 1);
    add_host(host.substr(0, host.find_first_of(":/")));
  }

  void learn_paths(const std::string& text) { paths_.learn(text); }

  std::string apply(std::string text) {
    // A true /home/user that is not the subject's must not pass for it.
    if (home_ != kHomePseudonym) text = replace_word(text, text, std::string(kHomePseudonym), "/home/private-0");
    text = paths_.hide(without_addresses(replace_word(text, lower(text), home_, kHomePseudonym)));
    for (const auto& [word, pseudonym] : entries_) {
      if (word == lower(account_)) text = replace_word(text, text, account_, kAccountPseudonym);
      text = replace_word(text, lower(text), word, pseudonym);
    }
    return text;
  }

 private:
  using Entry = std::pair<std::string, std::string>;

  void insert(const std::string& word, const std::string& pseudonym) {
    const auto shorter =
        std::ranges::find_if(entries_, [&](const Entry& entry) { return entry.first.size() < word.size(); });
    entries_.emplace(shorter, word, pseudonym);
  }

  // People name their own programs and containers, and a known program has the name of its row.
  void add_program(const ProgramFacts& facts) {
    const Program& program = facts.program;
    const bool is_published = program.kind == ProgramKind::Flatpak || program.kind == ProgramKind::Snap;
    if (!is_published && program.framework.empty() && find_known_program(program.name) == nullptr) {
      add(program.name, "private-program");
    }
    if (program.kind == ProgramKind::Container) add(program.handle, "private-container");
    if (facts.system) add_host(facts.system->host_name.text);
    for (const std::string& part : words(replace_all(facts.subject.name.text, "@", " "))) add(part, "private-name");
  }

  void add_host(const std::string& host) {
    add(host, "private-host");
    add(host.substr(0, host.find('.')), "private-host");
    if (std::ranges::count(host, '.') > 1) add(host.substr(host.find('.') + 1), "private-domain");
  }

  // A directory's account is "first.last@domain" or "DOMAIN\name", and folders are named after any part of that.
  void add_account(const Subject& subject) {
    const std::string& name = subject.name.text;
    const std::string home = lower(subject.home.text);
    const bool is_packages = is_packages_account(name);
    const bool home_is_plain =
        is_common_word(home) || (is_packages && starts_with_any(home, {"/usr/share/", "/var/lib/"}));
    if (!home_is_plain || home.starts_with("/home/")) home_ = home;
    if (is_packages) return;
    if (!is_common_word(lower(name))) account_ = name;
    paths_.set_account(account_);
    add(name, "private-name");
    for (const std::string& part : words(replace_all(replace_all(name, "@", " "), "\\", " ")))
      add(part, "private-name");
    std::string pieces = lower(name.substr(0, name.find('@')));
    std::ranges::replace_if(pieces, [](unsigned char letter) { return std::ispunct(letter) != 0; }, ' ');
    for (const std::string& piece : words(pieces)) {
      if (piece.size() > 3 && !is_common_word(piece)) paths_.forbid(piece);
    }
  }

  // The pseudonym keeps the shape. NVIDIA's masks may give just the first group of digits.
  void add_uuid(const std::string& uuid, int index) {
    if (!uuid.starts_with("GPU-")) return;
    const std::string digits = lower(uuid.substr(4));
    const size_t dash = digits.find('-');
    if (dash == std::string::npos) return void(entries_.emplace_back(digits, format("{:016x}", index + 1)));
    entries_.emplace_back(digits, format("{:08x}-0000-0000-0000-000000000000", index + 1));
    entries_.emplace_back(digits.substr(0, dash), format("{:08x}", index + 1));
  }

  std::vector<Entry> entries_;
  std::string account_;
  std::string home_;
  PrivatePaths paths_;
};

// These fields hold the kernel's and the vendors' words, which a user's name may happen to equal.
bool is_vocabulary(std::string_view field) {
  static const Strings kFields =
      words("os_id os_like os_codename driver target kind device_type open map method test sources");
  return has(kFields, field);
}

bool is_sentence(std::string_view field) {
  static const Strings kFields =
      words("why reason detail output errors unread udev_rules unreachable malformed summary evidence text");
  return has(kFields, field);
}

// A host named "bar" takes a word out of the kernel's "BAR 0: no space", which the table then no longer knows.
void note_meanings(KernelLog& log) {
  for (const LogEvent& event : log_events(log)) {
    LogLine& line = log.events[event.position];
    line.kind = event.kind;
    line.detail = event.detail;
    line.xid = event.xid;
  }
}

Report with_pseudonyms(Report report, const Strings& images) {
  Snapshot& snapshot = report.snapshot;
  note_meanings(snapshot.kernel_log);
  Pseudonyms pseudonyms(snapshot);
  for (const std::string& image : images) pseudonyms.add_image(image);
  const auto collect_private = [&](Private& secret) {
    pseudonyms.learn_paths(secret.text);
    if (secret.text.starts_with("GPU-")) return;  // A UUID has a pseudonym of the same shape.
    if (contains(secret.text, ":")) return pseudonyms.add_address(secret.text);
    if (!secret.text.starts_with('/')) pseudonyms.add(secret.text);
  };
  TextWalker collector{[&](std::string& text, std::string_view field) {
                         if (!is_sentence(field)) pseudonyms.learn_paths(text);
                       },
                       collect_private};
  collector.walk(snapshot, "");

  const auto scrub = [&](std::string& text, std::string_view field) {
    if (!text.empty() && !is_vocabulary(field)) text = pseudonyms.apply(text);
  };
  TextWalker scrubber{scrub, [&](Private& secret) { scrub(secret.text, ""); }};
  scrubber.walk(snapshot, "");
  scrubber.walk(report.findings, "");
  scrubber.walk(report.programs, "");

  snapshot.system.host_name.text = kHostName;
  std::string& account = snapshot.subject.name.text;
  if (snapshot.subject.uid != 0 && !account.empty() && !is_packages_account(account)) account = kSubjectName;
  std::map<uint64_t, uint64_t> hives{{0, 0}};
  for (Gpu& gpu : snapshot.gpus) gpu.hive_id = hives.emplace(gpu.hive_id, hives.size()).first->second;
  return report;
}

}  // namespace

Snapshot redacted(Snapshot snapshot) { return with_pseudonyms(Report{std::move(snapshot)}, {}).snapshot; }

Report redacted(Report report, const Strings& images) {
  return with_pasteable_commands(with_pseudonyms(std::move(report), images));
}

}  // namespace gpuready
