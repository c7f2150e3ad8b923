#include "base/format.hpp"
#include "kernels/worker/trial.hpp"
#include "kernels/worker/vendor_library.hpp"
#include "kernels/worker/vulkan_calls.hpp"

namespace gpuready {
namespace {

Strings vulkan_extensions(const VulkanCalls& calls, VkPhysicalDevice device) {
  uint32_t count = 0;
  GPUREADY_VK(calls, vkEnumerateDeviceExtensionProperties, device, nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> found(count);
  GPUREADY_VK(calls, vkEnumerateDeviceExtensionProperties, device, nullptr, &count, found.data());
  Strings names;
  for (const VkExtensionProperties& extension : found) names.emplace_back(extension.extensionName);
  return names;
}

void describe_vulkan_device(const VulkanCalls& calls, VkPhysicalDevice device, ListedDevice& listed) {
  const Strings extensions = vulkan_extensions(calls, device);
  VkPhysicalDeviceProperties2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  VkPhysicalDeviceDriverProperties driver{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
  VkPhysicalDevicePCIBusInfoPropertiesEXT pci{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT};
  const bool on_pci = has(extensions, "VK_EXT_pci_bus_info");
  if (has(extensions, "VK_KHR_driver_properties")) driver.pNext = std::exchange(all.pNext, &driver);
  if (on_pci) pci.pNext = std::exchange(all.pNext, &pci);
  GPUREADY_VK_VOID(calls, vkGetPhysicalDeviceProperties2, device, &all);

  SmokeResult& row = listed.row;
  const VkPhysicalDeviceType type = all.properties.deviceType;
  row.device = all.properties.deviceName;
  row.device_type = "gpu";
  if (type == VK_PHYSICAL_DEVICE_TYPE_CPU) row.device_type = "cpu";
  if (type == VK_PHYSICAL_DEVICE_TYPE_OTHER) row.device_type = "other";
  if (driver.driverName[0] != '\0') row.platform = driver.driverName;
  row.platform_version = driver.driverInfo;
  if (has(extensions, "VK_KHR_ray_tracing_pipeline") || has(extensions, "VK_KHR_ray_query")) {
    row.features.emplace_back("ray-tracing");
  }
  listed.address.vendor_id = all.properties.vendorID;
  if (on_pci) listed.address.pci = pci_address(pci.pciDomain, pci.pciBus, pci.pciDevice, pci.pciFunction);
}

std::vector<VkPhysicalDevice> start_vulkan(VulkanCalls& calls) {
  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = "gpuready", .apiVersion = VK_API_VERSION_1_1};
  const VkInstanceCreateInfo creation{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                      .pApplicationInfo = &application};
  uint32_t count = 0;
  try {
    GPUREADY_VK(calls, vkCreateInstance, &creation, nullptr, &calls.instance);
    GPUREADY_VK(calls, vkEnumeratePhysicalDevices, calls.instance, &count, nullptr);
  } catch (Failure& failure) {
    // With these codes the loader says that the driver has no GPU here, and Mesa installs a driver for every vendor.
    if (failure.code == VK_ERROR_INCOMPATIBLE_DRIVER || failure.code == VK_ERROR_INITIALIZATION_FAILED) {
      failure.cause = SmokeCause::NoDevice;
    }
    throw;
  }
  std::vector<VkPhysicalDevice> devices(count);
  GPUREADY_VK(calls, vkEnumeratePhysicalDevices, calls.instance, &count, devices.data());
  devices.resize(count);
  return devices;
}

}  // namespace

PFN_vkVoidFunction VulkanCalls::function(const char* name) const {
  if (const PFN_vkVoidFunction found = look_up(instance, name)) return found;
  throw Failure(SmokeCause::Unsupported, format("the Vulkan driver has no function {}", name));
}

void check_vulkan(const char* call, VkResult result) {
  if (result >= VK_SUCCESS) return;
  const bool memory = result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY;
  throw Failure(memory ? SmokeCause::OutOfMemory : SmokeCause::Error, call, ErrorFamily::Vulkan, result);
}

Listing list_vulkan(const Job& job, Trial& trial) {
  trial.row.platform = "Vulkan";
  const VendorLibrary loader(job.libraries.at(0), nullptr);
  VulkanCalls calls{loader.need(Entry<std::remove_pointer_t<PFN_vkGetInstanceProcAddr>>{"vkGetInstanceProcAddr"})};
  trial.begin(Stage::Enumerate);
  const std::vector<VkPhysicalDevice> devices = start_vulkan(calls);
  trial.row.platform_devices = static_cast<int>(devices.size());
  Listing listing;
  for (VkPhysicalDevice device : devices) {
    ListedDevice& listed = listing.emplace_back(ListedDevice{trial.row});
    describe_vulkan_device(calls, device, listed);
    listed.open = [calls, device] { return open_vulkan_device(calls, device); };
  }
  return listing;
}

}  // namespace gpuready
