#include "repair/journal_format.hpp"

#include "base/format.hpp"
#include "model/json_codec.hpp"

namespace gpuready {
namespace {

struct StoredJournal {
  int journal_format = 0;
  Changes changes;
  GPUREADY_FIELDS(journal_format, changes)
};

std::string percent_encoded(const std::string& bytes) {
  std::string text;
  for (const char letter : bytes) {
    const auto byte = static_cast<unsigned char>(letter);
    text += byte >= 0x80 || letter == '%' ? format("%{:02X}", byte) : std::string(1, letter);
  }
  return text;
}

std::string percent_decoded(const std::string& text) {
  std::string bytes;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = text[at] == '%' ? parse_unsigned(text.substr(at + 1, 2), 16) : std::nullopt;
    bytes += byte ? static_cast<char>(*byte) : text[at];
    if (byte) at += 2;
  }
  return bytes;
}

Changes recoded(Changes changes, std::string (*recode)(const std::string&)) {
  for (Change& change : changes) {
    for (std::string* text : {&change.path, &change.text, &change.group, &change.user, &change.moved_to}) {
      *text = recode(*text);
    }
    if (change.before) change.before = recode(*change.before);
  }
  return changes;
}

}  // namespace

std::string journal_to_json(const Changes& changes) {
  return dump_json(encode(StoredJournal{kJournalFormat, recoded(changes, percent_encoded)}), 2) + '\n';
}

Result<Changes> journal_from_json(std::string_view text) {
  const auto json = parse_json(text);
  if (!json) return json.error();
  StoredJournal stored;
  const Status read = decode(*json, stored);
  if (stored.journal_format > kJournalFormat) {
    return Error{format("journal format {} is newer than this gpuready reads ({}); upgrade gpuready",
                        stored.journal_format, kJournalFormat)};
  }
  if (!read) return read.error();
  if (stored.journal_format < 1) return Error{"not a journal of gpuready fix"};
  return recoded(std::move(stored.changes), percent_decoded);
}

}  // namespace gpuready
