#include "tests/unit/simulated_node.hpp"

#include "base/format.hpp"
#include "queries/state_carry.hpp"
#include "queries/state_merge.hpp"

namespace gpuready {
namespace {

SmokeResult result_on(const SimulatedCard& card) {
  SmokeResult row{.gpu = card.address, .device_type = "gpu", .status = SmokeStatus::Passed, .stage = Stage::Verify};
  if (card.kernel == KernelBehaviour::IsWrong) {
    row.status = SmokeStatus::Failed;
    row.cause = SmokeCause::WrongResult;
  } else if (card.kernel == KernelBehaviour::Hangs) {
    row.status = SmokeStatus::TimedOut;
    row.stage = Stage::Synchronize;
  }
  return row;
}

std::optional<Gpu> known_as(const Snapshot& machine, const SimulatedCard& card) {
  for (const Gpu& gpu : known_gpus(machine)) {
    if (gpu.uuid.text == card.uuid) return gpu;
  }
  return std::nullopt;
}

}  // namespace

SimulatedNode::SimulatedNode(std::vector<SimulatedCard> fitted)
    : cards(std::move(fitted)), latest_(examiner_.blank(now_.instant)) {}

Snapshot SimulatedNode::probe() const {
  Snapshot machine{.kfd = {.present = true}, .kernel_log = log_};
  machine.system.pci_visible = true;
  machine.system.boot_id.text = format("boot-{}", boots_);
  std::vector<CardHealth> sensors;
  for (const SimulatedCard& card : cards) {
    if (!card.present) continue;
    const int index = static_cast<int>(machine.gpus.size());
    machine.gpus.push_back({.id = card.address,
                            .index = index,
                            .pci = card.address,
                            .vendor = Vendor::Amd,
                            .target = "gfx90a",
                            .uuid = {card.uuid},
                            .driver = "amdgpu",
                            .kfd_node = index + 1});
    sensors.push_back({.card = card.address, .ecc_uncorrectable = card.ecc_errors});
  }
  machine.health.sysfs = std::move(sensors);
  machine.state = state_for(machine, disk_);
  return machine;
}

void SimulatedNode::save(const Snapshot& machine, const HealthState& more) {
  disk_ = {machine.system.boot_id.text, state_for(machine, disk_)};
  merge_state(more, disk_.state);
}

void SimulatedNode::wait(std::chrono::seconds time) {
  now_ = {now_.instant + time, now_.since_boot + std::chrono::microseconds(time).count(),
          now_.since_1970 + time.count()};
}

void SimulatedNode::check() {
  wait(std::chrono::seconds(30));
  latest_ = examiner_.examine(probe(), now_, kernel_, latest_);
  if (latest_.report) save(latest_.report->snapshot, examiner_.state());
  kernel_ = examiner_.plan_kernel(latest_, {}, false);
  for (const SimulatedCard& card : cards) {
    if (kernel_ && card.present && has(kernel_->gpus, card.address)) kernel_->rows.push_back(result_on(card));
  }
}

void SimulatedNode::restart() {
  disk_ = *state_from_json(state_to_json(disk_.state, disk_.boot_id));
  examiner_ = Examiner(settings_);
  latest_ = examiner_.blank(now_.instant);
  kernel_.reset();
}

void SimulatedNode::reboot() {
  restart();
  ++boots_;
  now_.since_boot = 1'000'000;
  log_ = {.readable = true, .last_sequence = 0};
  for (SimulatedCard& card : cards) card.ecc_errors = 0;
}

void SimulatedNode::log_reset(const SimulatedCard& card) {
  wait(std::chrono::seconds(1));
  for (const char* text : {"amdgpu: GPU reset begin!", "amdgpu: GPU reset(1) succeeded!"}) {
    log_.last_sequence = log_.last_sequence.value_or(0) + 1;
    LogLine line{.card = card.address,
                 .vendor = Vendor::Amd,
                 .text = text,
                 .sequence = *log_.last_sequence,
                 .microseconds = now_.since_boot};
    std::erase_if(log_.events, [&](const LogLine& old) {
      if (old.card != line.card || old.text != line.text) return false;
      line.count += old.count;
      line.first_microseconds = old.first_microseconds.value_or(old.microseconds);
      return true;
    });
    log_.events.push_back(line);
  }
}

void SimulatedNode::clear(const SimulatedCard& card) {
  wait(std::chrono::seconds(1));
  Snapshot machine = probe();
  if (const auto gpu = known_as(machine, card)) clear_cards(machine, {gpu->card()}, now_, machine.state);
  save(machine, machine.state);
}

std::optional<Health> SimulatedNode::health_of(const SimulatedCard& card) const {
  const auto gpu = latest_.report ? known_as(latest_.report->snapshot, card) : std::nullopt;
  return gpu ? std::optional(assess(latest_, {gpu->id}, now_.instant)) : std::nullopt;
}

}  // namespace gpuready
