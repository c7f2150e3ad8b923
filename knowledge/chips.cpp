#include <span>

#include "knowledge/hardware.hpp"

namespace gpuready {
namespace {

// Vendors number a chip's products within one range of PCI device ids. The first row that matches wins.
struct ChipRange {
  uint16_t first;
  uint16_t last;
  Chip chip;
};

constexpr bool kIntegrated = true;

constexpr Chip radeon(std::string_view name, std::string_view family, std::string_view target,
                      std::string_view kernel = "", std::string_view firmware = "", std::string_view month = "") {
  return {name, family, target, false, "amdgpu", kernel, firmware, month};
}

constexpr Chip ryzen(std::string_view name, std::string_view family, std::string_view target,
                     std::string_view kernel = "", std::string_view firmware = "", std::string_view month = "") {
  return {name, family, target, kIntegrated, "amdgpu", kernel, firmware, month};
}

constexpr Chip kPolaris10 = radeon("Polaris 10", "GCN 4", "gfx803", "4.7", "amdgpu/polaris10_mec.bin", "2016-06");
constexpr Chip kNavi33 = radeon("Navi 33", "RDNA 3", "gfx1102", "6.1", "amdgpu/gc_11_0_2_mec.bin", "2023-01");
constexpr Chip kVanGogh = ryzen("Van Gogh", "RDNA 2", "gfx1033", "5.13", "amdgpu/vangogh_mec.bin", "2021-07");
constexpr Chip kRembrandt = ryzen("Rembrandt", "RDNA 2", "gfx1035", "5.15", "amdgpu/yellow_carp_mec.bin", "2021-12");
constexpr Chip kRaphael = ryzen("Raphael", "RDNA 2", "gfx1036", "5.18", "amdgpu/gc_10_3_6_mec.bin", "2022-09");
constexpr Chip kPhoenix = ryzen("Phoenix", "RDNA 3", "gfx1103", "6.1", "amdgpu/gc_11_0_1_mec.bin", "2023-02");
constexpr Chip kPhoenix2 = ryzen("Phoenix 2", "RDNA 3", "gfx1103", "6.2", "amdgpu/gc_11_0_4_mec.bin", "2023-02");
constexpr Chip kRenoir = ryzen("Renoir", "GCN 5", "gfx90c", "5.5", "amdgpu/renoir_mec.bin", "2020-02");
constexpr Chip kCezanne = ryzen("Cezanne", "GCN 5", "gfx90c", "5.11", "amdgpu/green_sardine_mec.bin", "2021-03");

// The ids in these tables agree with pci.ids of August 2026. Kernels and firmware months are approximate: they only
// explain a card that has no driver, and never fault one that has.
constexpr ChipRange kAmdChips[] = {
    {0x6780, 0x679f, radeon("Tahiti", "GCN 1", "gfx600")},
    {0x6800, 0x6819, radeon("Pitcairn", "GCN 1", "gfx601")},
    {0x6820, 0x683f, radeon("Cape Verde", "GCN 1", "gfx601")},
    {0x6600, 0x6631, radeon("Oland", "GCN 1", "gfx602")},
    {0x6660, 0x666f, radeon("Hainan", "GCN 1", "gfx602")},
    {0x6640, 0x665f, radeon("Bonaire", "GCN 2", "gfx704")},
    {0x67a0, 0x67bf, radeon("Hawaii", "GCN 2", "gfx701")},
    {0x1304, 0x131d, ryzen("Kaveri", "GCN 2", "gfx700")},
    {0x9830, 0x983f, ryzen("Kabini", "GCN 2", "gfx703")},
    {0x9850, 0x985f, ryzen("Mullins", "GCN 2", "gfx703")},
    {0x6900, 0x6907, radeon("Topaz", "GCN 3", "gfx802")},
    {0x6920, 0x693b, radeon("Tonga", "GCN 3", "gfx802")},
    {0x7300, 0x730f, radeon("Fiji", "GCN 3", "gfx803", "4.3", "amdgpu/fiji_mec.bin", "2015-10")},
    {0x9870, 0x9877, ryzen("Carrizo", "GCN 3", "gfx801")},
    {0x98e4, 0x98e4, ryzen("Stoney", "GCN 3", "gfx810")},
    {0x67c0, 0x67df, kPolaris10},
    {0x6fdf, 0x6fdf, kPolaris10},
    {0x67e0, 0x67ff, radeon("Polaris 11", "GCN 4", "gfx803", "4.7", "amdgpu/polaris11_mec.bin", "2016-06")},
    {0x6980, 0x699f, radeon("Polaris 12", "GCN 4", "gfx803", "4.10", "amdgpu/polaris12_mec.bin", "2017-04")},
    {0x694c, 0x694f, radeon("Vega M", "GCN 4", "gfx803", "4.18", "amdgpu/vegam_mec.bin", "2018-07")},
    {0x6860, 0x687f, radeon("Vega 10", "GCN 5", "gfx900", "4.12", "amdgpu/vega10_mec.bin", "2017-08")},
    {0x69a0, 0x69af, radeon("Vega 12", "GCN 5", "gfx904", "4.17", "amdgpu/vega12_mec.bin", "2018-12")},
    {0x66a0, 0x66af, radeon("Vega 20", "GCN 5", "gfx906", "4.20", "amdgpu/vega20_mec.bin", "2019-02")},
    {0x15dd, 0x15dd, ryzen("Raven", "GCN 5", "gfx902", "4.15", "amdgpu/raven_mec.bin", "2017-12")},
    {0x15d8, 0x15d8, ryzen("Picasso", "GCN 5", "gfx902", "4.20", "amdgpu/picasso_mec.bin", "2018-12")},
    {0x1636, 0x1636, kRenoir},
    {0x164c, 0x164c, kRenoir},
    {0x1638, 0x1638, kCezanne},
    {0x15e7, 0x15e7, kCezanne},
    {0x7388, 0x7390, radeon("Instinct MI100", "CDNA 1", "gfx908", "5.9", "amdgpu/arcturus_mec.bin", "2021-05")},
    {0x7408, 0x7410, radeon("Instinct MI200", "CDNA 2", "gfx90a", "5.15", "amdgpu/aldebaran_mec.bin", "2022-03")},
    {0x74a0, 0x74bf, radeon("Instinct MI300", "CDNA 3", "gfx942", "6.7", "amdgpu/gc_9_4_3_mec.bin", "2024-04")},
    {0x75a0, 0x75bf, radeon("Instinct MI350", "CDNA 4", "gfx950", "6.14", "amdgpu/gc_9_5_0_mec.bin", "2025-08")},
    {0x7310, 0x731f, radeon("Navi 10", "RDNA 1", "gfx1010", "5.3", "amdgpu/navi10_mec.bin", "2019-09")},
    {0x7360, 0x7362, radeon("Navi 12", "RDNA 1", "gfx1011", "5.9", "amdgpu/navi12_mec.bin", "2020-08")},
    {0x7340, 0x734f, radeon("Navi 14", "RDNA 1", "gfx1012", "5.5", "amdgpu/navi14_mec.bin", "2019-12")},
    {0x13fe, 0x13fe, ryzen("Cyan Skillfish", "RDNA 1", "gfx1013", "5.15")},
    {0x73f0, 0x73f0, kNavi33},
    {0x73a0, 0x73bf, radeon("Navi 21", "RDNA 2", "gfx1030", "5.9", "amdgpu/sienna_cichlid_sos.bin", "2020-11")},
    {0x73c0, 0x73df, radeon("Navi 22", "RDNA 2", "gfx1031", "5.11", "amdgpu/navy_flounder_sos.bin", "2021-03")},
    {0x73e0, 0x73ff, radeon("Navi 23", "RDNA 2", "gfx1032", "5.11", "amdgpu/dimgrey_cavefish_sos.bin", "2021-08")},
    {0x7420, 0x743f, radeon("Navi 24", "RDNA 2", "gfx1034", "5.15", "amdgpu/beige_goby_sos.bin", "2021-12")},
    {0x163f, 0x163f, kVanGogh},
    {0x1435, 0x1435, kVanGogh},
    {0x164d, 0x164d, kRembrandt},
    {0x1681, 0x1681, kRembrandt},
    {0x164e, 0x164e, kRaphael},
    {0x13c0, 0x13c0, kRaphael},
    {0x1506, 0x1506, ryzen("Mendocino", "RDNA 2", "gfx1036", "5.18", "amdgpu/gc_10_3_7_mec.bin", "2022-09")},
    {0x7448, 0x745f, radeon("Navi 31", "RDNA 3", "gfx1100", "6.0", "amdgpu/gc_11_0_0_mec.bin", "2022-12")},
    {0x7460, 0x747f, radeon("Navi 32", "RDNA 3", "gfx1101", "6.2", "amdgpu/gc_11_0_3_mec.bin", "2023-08")},
    {0x7480, 0x749f, kNavi33},
    {0x15bf, 0x15bf, kPhoenix},
    {0x1900, 0x1900, kPhoenix},
    {0x15c8, 0x15c8, kPhoenix2},
    {0x1901, 0x1901, kPhoenix2},
    {0x150e, 0x150e, ryzen("Strix Point", "RDNA 3.5", "gfx1150", "6.8", "amdgpu/gc_11_5_0_mec.bin", "2024-06")},
    {0x1586, 0x1586, ryzen("Strix Halo", "RDNA 3.5", "gfx1151", "6.10", "amdgpu/gc_11_5_1_mec.bin", "2024-12")},
    {0x1114, 0x1114, ryzen("Krackan Point", "RDNA 3.5", "gfx1152", "6.11", "amdgpu/gc_11_5_2_mec.bin", "2024-12")},
    {0x1902, 0x1902, ryzen("Krackan Point 2", "RDNA 3.5", "gfx1153", "6.15", "amdgpu/gc_11_5_3_mec.bin", "2025-06")},
    {0x7590, 0x7590, radeon("Navi 44", "RDNA 4", "gfx1200", "6.12", "amdgpu/gc_12_0_0_mec.bin", "2025-03")},
    {0x7550, 0x7551, radeon("Navi 48", "RDNA 4", "gfx1201", "6.12", "amdgpu/gc_12_0_1_mec.bin", "2025-03")},
};

constexpr Chip geforce(std::string_view name, std::string_view family, std::string_view target, int first_driver,
                       int last_driver = 0) {
  return {name, family, target, false, "nvidia", "", "", "", first_driver, last_driver};
}

constexpr ChipRange kNvidiaChips[] = {
    {0x0fc0, 0x0fff, geforce("GK107", "Kepler", "sm_30", 0, 470)},
    {0x1180, 0x11bf, geforce("GK104", "Kepler", "sm_30", 0, 470)},
    {0x11c0, 0x11ff, geforce("GK106", "Kepler", "sm_30", 0, 470)},
    {0x102d, 0x102d, geforce("GK210", "Kepler", "sm_37", 0, 470)},
    {0x1000, 0x103f, geforce("GK110", "Kepler", "sm_35", 0, 470)},
    {0x1280, 0x12bf, geforce("GK208", "Kepler", "sm_35", 0, 470)},
    {0x1340, 0x137f, geforce("GM108", "Maxwell", "sm_50", 0, 580)},
    {0x1380, 0x13bf, geforce("GM107", "Maxwell", "sm_50", 0, 580)},
    {0x13c0, 0x13ff, geforce("GM204", "Maxwell", "sm_52", 0, 580)},
    {0x1400, 0x143f, geforce("GM206", "Maxwell", "sm_52", 0, 580)},
    {0x17c0, 0x17ff, geforce("GM200", "Maxwell", "sm_52", 0, 580)},
    {0x15f0, 0x15ff, geforce("GP100", "Pascal", "sm_60", 0, 580)},
    {0x1b00, 0x1b7f, geforce("GP102", "Pascal", "sm_61", 0, 580)},
    {0x1b80, 0x1bff, geforce("GP104", "Pascal", "sm_61", 0, 580)},
    {0x1c00, 0x1c7f, geforce("GP106", "Pascal", "sm_61", 0, 580)},
    {0x1c80, 0x1cff, geforce("GP107", "Pascal", "sm_61", 0, 580)},
    {0x1d00, 0x1d7f, geforce("GP108", "Pascal", "sm_61", 0, 580)},
    {0x1d80, 0x1dff, geforce("GV100", "Volta", "sm_70", 0, 580)},
    {0x1e00, 0x1e7f, geforce("TU102", "Turing", "sm_75", 410)},
    {0x1e80, 0x1eff, geforce("TU104", "Turing", "sm_75", 410)},
    {0x1f00, 0x1f7f, geforce("TU106", "Turing", "sm_75", 410)},
    {0x1f80, 0x1fff, geforce("TU117", "Turing", "sm_75", 418)},
    {0x2180, 0x21ff, geforce("TU116", "Turing", "sm_75", 418)},
    {0x2080, 0x20ff, geforce("GA100", "Ampere", "sm_80", 450)},
    {0x2200, 0x227f, geforce("GA102", "Ampere", "sm_86", 455)},
    {0x2400, 0x247f, geforce("GA103", "Ampere", "sm_86", 510)},
    {0x2480, 0x24ff, geforce("GA104", "Ampere", "sm_86", 455)},
    {0x2500, 0x257f, geforce("GA106", "Ampere", "sm_86", 460)},
    {0x2580, 0x25ff, geforce("GA107", "Ampere", "sm_86", 460)},
    {0x2300, 0x237f, geforce("GH100", "Hopper", "sm_90", 520)},
    {0x2680, 0x26ff, geforce("AD102", "Ada", "sm_89", 520)},
    {0x2700, 0x277f, geforce("AD103", "Ada", "sm_89", 525)},
    {0x2780, 0x27ff, geforce("AD104", "Ada", "sm_89", 525)},
    {0x2800, 0x287f, geforce("AD106", "Ada", "sm_89", 525)},
    {0x2880, 0x28ff, geforce("AD107", "Ada", "sm_89", 525)},
    {0x2900, 0x29ff, geforce("GB100", "Blackwell", "sm_100", 570)},
    {0x3180, 0x31ff, geforce("GB110", "Blackwell", "sm_103", 580)},
    {0x2b80, 0x2bff, geforce("GB202", "Blackwell", "sm_120", 570)},
    {0x2c00, 0x2c7f, geforce("GB203", "Blackwell", "sm_120", 570)},
    {0x2f00, 0x2f7f, geforce("GB205", "Blackwell", "sm_120", 570)},
    {0x2d00, 0x2d7f, geforce("GB206", "Blackwell", "sm_120", 570)},
    {0x2d80, 0x2dff, geforce("GB207", "Blackwell", "sm_120", 570)},
    {0x2e12, 0x2e12, {"GB10", "Blackwell", "sm_121", kIntegrated, "nvidia", "", "", "", 580}},
};

constexpr Chip core(std::string_view name, std::string_view family, std::string_view kernel = "",
                    std::string_view driver = "i915", std::string_view firmware = "", std::string_view month = "") {
  return {name, family, "", kIntegrated, driver, kernel, firmware, month};
}

constexpr Chip kArrowLake = core("Arrow Lake", "Xe-LPG", "6.8", "i915", "i915/mtl_guc_70.bin", "2023-08");

constexpr ChipRange kIntelChips[] = {
    {0x0102, 0x0126, core("Sandy Bridge", "Gen6")},
    {0x0152, 0x016a, core("Ivy Bridge", "Gen7")},
    {0x0f30, 0x0f33, core("Bay Trail", "Gen7")},
    {0x0402, 0x042e, core("Haswell", "Gen7")},
    {0x0a02, 0x0a2e, core("Haswell", "Gen7")},
    {0x0d02, 0x0d2e, core("Haswell", "Gen7")},
    {0x1602, 0x163e, core("Broadwell", "Gen8")},
    {0x22b0, 0x22b3, core("Cherry View", "Gen8")},
    {0x1902, 0x193d, core("Skylake", "Gen9")},
    {0x5a84, 0x5a85, core("Apollo Lake", "Gen9")},
    {0x3184, 0x3185, core("Gemini Lake", "Gen9")},
    {0x5902, 0x593b, core("Kaby Lake", "Gen9")},
    {0x87c0, 0x87ca, core("Amber Lake", "Gen9")},
    {0x3e90, 0x3ea9, core("Coffee Lake", "Gen9")},
    {0x9b21, 0x9bf6, core("Comet Lake", "Gen9", "5.2")},
    {0x8a50, 0x8a71, core("Ice Lake", "Gen11", "5.2")},
    {0x4541, 0x4571, core("Elkhart Lake", "Gen11", "5.8")},
    {0x4e51, 0x4e71, core("Jasper Lake", "Gen11", "5.15")},
    {0x9a40, 0x9af8, core("Tiger Lake", "Xe-LP", "5.7")},
    {0x4c80, 0x4c9a, core("Rocket Lake", "Xe-LP", "5.13")},
    {0x46d0, 0x46d4, core("Alder Lake-N", "Xe-LP", "5.18")},
    {0x4680, 0x4693, core("Alder Lake-S", "Xe-LP", "5.16")},
    {0x4626, 0x46c3, core("Alder Lake-P", "Xe-LP", "5.17")},
    {0xa720, 0xa7ad, core("Raptor Lake", "Xe-LP", "5.19")},
    {0x7d41, 0x7d41, kArrowLake},
    {0x7d51, 0x7d51, kArrowLake},
    {0x7d67, 0x7d67, kArrowLake},
    {0x7dd1, 0x7dd1, kArrowLake},
    {0x7d40, 0x7dd5, core("Meteor Lake", "Xe-LPG", "6.7", "i915", "i915/mtl_guc_70.bin", "2023-08")},
    {0x6420, 0x64b0, core("Lunar Lake", "Xe2", "6.12", "xe", "xe/lnl_guc_70.bin", "2024-08")},
    {0xb080, 0xb0b0, core("Panther Lake", "Xe3", "6.17", "xe", "xe/ptl_guc_70.bin", "2025-08")},
    {0x4905, 0x4909, {"DG1", "Xe-LP", "", false, "i915"}},
    {0x5690, 0x56c2, {"Arc Alchemist", "Xe-HPG", "", false, "i915", "6.2", "i915/dg2_guc_70.bin", "2022-10"}},
    {0x0b69, 0x0bdb, {"Ponte Vecchio", "Xe-HPC", "", false, "i915"}},
    {0xe202, 0xe223, {"Arc Battlemage", "Xe2", "", false, "xe", "6.12", "xe/bmg_guc_70.bin", "2024-10"}},
};

std::span<const ChipRange> chips_of(uint32_t vendor_id) {
  if (vendor_id == kAmdVendorId) return kAmdChips;
  if (vendor_id == kNvidiaVendorId) return kNvidiaChips;
  if (vendor_id == kIntelVendorId) return kIntelChips;
  return {};
}

}  // namespace

std::optional<Chip> find_chip(uint32_t vendor_id, uint32_t device_id) {
  for (const ChipRange& range : chips_of(vendor_id)) {
    if (device_id >= range.first && device_id <= range.last) return range.chip;
  }
  return std::nullopt;
}

bool is_display_driver(std::string_view driver) {
  return driver == "radeon" || driver == "nouveau" || driver == "NovaCore" || driver == "nova_core";
}

bool is_integrated_target(std::string_view gfx) {
  // Raven 2 shares Picasso's PCI id, so it has no row.
  return gfx == "gfx909" || std::ranges::any_of(kAmdChips, [&](const ChipRange& range) {
           return range.chip.integrated && range.chip.target == gfx;
         });
}

}  // namespace gpuready
