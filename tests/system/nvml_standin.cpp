// A stand-in for libnvidia-ml. It is compiled against NVIDIA's header, which so checks the probe's own declarations.
// NVML_STANDIN names the GPU's condition.
#include <nvml.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>

static bool is(const char* condition) {
  const char* chosen = std::getenv("NVML_STANDIN");
  return chosen != nullptr && std::strcmp(chosen, condition) == 0;
}

template <class T, class Value>
static nvmlReturn_t give(T* answer, Value value) {
  *answer = value;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlInit() {
  std::ofstream("/tmp/nvml-starts", std::ios::app) << '.';
  return is("mismatched") ? NVML_ERROR_LIB_RM_VERSION_MISMATCH : NVML_SUCCESS;
}

// The conditions of the links are those of the card at 0000:03:00.0 alone.
static char first_card;
static bool is_on(nvmlDevice_t device, const char* condition) {
  return device == reinterpret_cast<nvmlDevice_t>(&first_card) && is(condition);
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId(const char* address, nvmlDevice_t* device) {
  if (std::strcmp(address, "0000:03:00.0") == 0) *device = reinterpret_cast<nvmlDevice_t>(&first_card);
  while (is("stuck")) pause();
  return is("lost") ? NVML_ERROR_GPU_IS_LOST : NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t, nvmlMemory_t* memory) {
  return give(memory, nvmlMemory_t{.total = 8000, .free = 5000, .used = 3000});
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t, nvmlUtilization_t* load) {
  return give(load, nvmlUtilization_t{.gpu = is("idle") ? 0U : 97U, .memory = 12});
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses(nvmlDevice_t, unsigned* count, nvmlProcessInfo_t*) {
  *count = is("idle") ? 0 : 2;
  return is("idle") ? NVML_SUCCESS : NVML_ERROR_INSUFFICIENT_SIZE;
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t, nvmlTemperatureSensors_t sensor, unsigned* celsius) {
  return sensor == NVML_TEMPERATURE_GPU ? give(celsius, is("hot") ? 86 : 60) : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetTemperatureThreshold(nvmlDevice_t, nvmlTemperatureThresholds_t which, unsigned* celsius) {
  if (which == NVML_TEMPERATURE_THRESHOLD_SLOWDOWN) return give(celsius, 89);
  return which == NVML_TEMPERATURE_THRESHOLD_SHUTDOWN ? give(celsius, 92) : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t, unsigned long long* reasons) {
  if (is("hot")) return give(reasons, nvmlClocksThrottleReasonHwThermalSlowdown);
  return give(reasons,
              is("braked") ? nvmlClocksThrottleReasonHwPowerBrakeSlowdown : nvmlClocksThrottleReasonSwPowerCap);
}

// Only the uncorrected errors since the driver was loaded are a fault.
nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t, nvmlMemoryErrorType_t type, nvmlEccCounterType_t counter,
                                         unsigned long long* count) {
  const bool harmless = type == NVML_MEMORY_ERROR_TYPE_CORRECTED || counter == NVML_AGGREGATE_ECC;
  return give(count, harmless || is("ecc") ? 5 : 0);
}

nvmlReturn_t nvmlDeviceGetRemappedRows(nvmlDevice_t, unsigned* corrected, unsigned* uncorrected, unsigned* pending,
                                       unsigned* failed) {
  *corrected = *uncorrected = 1;
  *pending = is("remapping");
  return give(failed, is("worn"));
}

nvmlReturn_t nvmlDeviceGetComputeMode(nvmlDevice_t, nvmlComputeMode_t* mode) {
  return give(mode, is("prohibited") ? NVML_COMPUTEMODE_PROHIBITED : NVML_COMPUTEMODE_EXCLUSIVE_PROCESS);
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t, unsigned* current, unsigned* pending) {
  *pending = NVML_DEVICE_MIG_ENABLE;
  return give(current, is("mig") ? NVML_DEVICE_MIG_ENABLE : NVML_DEVICE_MIG_DISABLE);
}

nvmlReturn_t nvmlDeviceGetVbiosVersion(nvmlDevice_t device, char* version, unsigned size) {
  if (size < NVML_DEVICE_VBIOS_VERSION_BUFFER_SIZE) return NVML_ERROR_INSUFFICIENT_SIZE;
  std::strcpy(version, is_on(device, "old-vbios") ? "92.00.19" : "92.00.45");
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetApplicationsClock(nvmlDevice_t device, nvmlClockType_t type, unsigned* clock) {
  return type == NVML_CLOCK_SM ? give(clock, is_on(device, "slowed") ? 900 : 1410) : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetNvLinkState(nvmlDevice_t device, unsigned link, nvmlEnableState_t* state) {
  const bool down = is("unbridged") || is_on(device, "unlinked") || is_on(device, "link-asleep") ||
                    (is_on(device, "link-down") && link == 7);
  return link < 12 ? give(state, down ? NVML_FEATURE_DISABLED : NVML_FEATURE_ENABLED) : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int, nvmlFieldValue_t* field) {
  field->nvmlReturn = NVML_SUCCESS;
  if (field->fieldId == NVML_FI_DEV_GET_GPU_RECOVERY_ACTION) {
    return give(&field->value.uiVal, is("needs-reboot")  ? NVML_GPU_RECOVERY_ACTION_NODE_REBOOT
                                     : is("needs-reset") ? NVML_GPU_RECOVERY_ACTION_GPU_RESET
                                     : is("drain-peers") ? NVML_GPU_RECOVERY_ACTION_DRAIN_P2P
                                     : is("drain-first") ? NVML_GPU_RECOVERY_ACTION_DRAIN_AND_RESET
                                                         : NVML_GPU_RECOVERY_ACTION_NONE);
  }
  if (field->fieldId == NVML_FI_DEV_NVLINK_LINK_COUNT) return give(&field->value.uiVal, 12);
  if (field->fieldId == NVML_FI_DEV_NVLINK_GET_STATE && is_on(device, "link-asleep")) {
    return give(&field->value.uiVal, NVML_NVLINK_STATE_SLEEP);
  }
  return give(&field->nvmlReturn, NVML_ERROR_NOT_SUPPORTED);
}
