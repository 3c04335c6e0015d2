// A tool for NVTX to load, which notes the ranges that start and end.
#include <string>

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

namespace {

std::string& notes() {
  static std::string text;
  return text;
}

nvtxRangeId_t start_range(const char* name) {
  static nvtxRangeId_t last = 0;
  notes().append("start ").append(std::to_string(++last)).append(" ").append(name).append("; ");
  return last;
}

void end_range(nvtxRangeId_t range) { notes().append("end ").append(std::to_string(range)).append("; "); }

}  // namespace

extern "C" [[gnu::visibility("default")]] const char* nvtx_tool_notes() { return notes().c_str(); }

// NOLINTNEXTLINE(readability-identifier-naming): NVTX looks for this name
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table) {
  const auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  if (callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size) == 0) return 0;
  *table[NVTX_CBID_CORE_RangeStartA] = reinterpret_cast<NvtxFunctionPointer>(start_range);
  *table[NVTX_CBID_CORE_RangeEnd] = reinterpret_cast<NvtxFunctionPointer>(end_range);
  return 1;
}
