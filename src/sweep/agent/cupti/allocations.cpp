// The memory that a program's kernels could change: its allocations and __device__ variables.
#include <elf.h>

#include <map>
#include <mutex>
#include <set>

#include "sweep/agent/cupti/watch.hpp"

namespace cudakit::sweep::agent {
namespace {

constexpr std::uint64_t guard_bytes = 4096;

enum class Kind { device, managed, host, mapped };

struct Allocation {
  std::uint64_t bytes = 0;
  Kind kind = Kind::device;
  std::uint64_t added_bytes = 0;  ///< Those that the agent asked for on top, as a guard zone.
  CUcontext context = nullptr;
  std::uint64_t turn = 0;
};

struct Memory {
  std::mutex mutex;  ///< Never held over a call of the driver, whose own locks come first.
  std::map<CUdeviceptr, Allocation> allocations;
  std::set<std::string> variables;
  std::uint64_t turns = 0;
};

// The program may call CUDA from its own destructors, so this has none.
Memory& memory = *new Memory;

std::map<CUdeviceptr, Allocation> allocations_now() {
  const std::scoped_lock lock(memory.mutex);
  return memory.allocations;
}

/// In the order that they were made, which is the same in every run.
std::vector<std::pair<CUdeviceptr, Allocation>> in_turn(
    const std::map<CUdeviceptr, Allocation>& allocations) {
  std::vector<std::pair<CUdeviceptr, Allocation>> list(allocations.begin(), allocations.end());
  std::ranges::sort(list, {}, [](const auto& entry) { return entry.second.turn; });
  return list;
}

/// One buffer may span many mappings, as in PyTorch's expandable segments.
std::map<CUdeviceptr, Allocation> with_mappings_joined(std::map<CUdeviceptr, Allocation> all) {
  for (auto& [address, first] : all) {
    for (auto next = all.upper_bound(address);
         first.kind == Kind::mapped && next != all.end() && next->second.kind == Kind::mapped &&
         next->first == address + first.bytes;
         next = all.erase(next))
      first.bytes += next->second.bytes;
  }
  return all;
}

void note(const DriverCall& call, CUdeviceptr address, Allocation allocation) {
  const std::scoped_lock lock(memory.mutex);
  allocation.context = call.data.context;
  allocation.turn = ++memory.turns;
  if (allocation.bytes > 0) memory.allocations[address] = allocation;
}

/// Asks for more than the program did, for a guard zone. CUPTI does not promise that a changed
/// parameter takes effect, so guard_of() asks the driver what came of it.
template <class Address>
void allocate(const DriverCall& call, const Plan& plan, const Address* address, std::size_t& bytes,
              Kind kind) {
  thread_local Allocation asked;
  if (call.is_entering()) {
    const bool is_guarded = !plan.wanted.empty() && bytes > 0 && bytes + guard_bytes > bytes;
    asked = {bytes, kind, is_guarded ? guard_bytes : 0};
    bytes += asked.added_bytes;
  } else if (call.has_succeeded()) {
    CUdeviceptr start = 0;
    std::memcpy(&start, static_cast<const void*>(address), sizeof start);
    note(call, start, asked);
  }
}

template <class Parameters>
void allocate_on_device(const DriverCall& call, const Plan& plan, Kind kind) {
  auto& given = call.parameters<Parameters>();
  // What a graph allocates is not there between its runs.
  if constexpr (requires { given.hStream; }) {
    if (is_being_captured(call.stream(given.hStream))) return;
  }
  allocate(call, plan, given.dptr, given.bytesize, kind);
}

void send_if_managed(CUdeviceptr address, const Allocation& allocation) {
  if (allocation.kind != Kind::managed || DRIVER(cuCtxSynchronize)() != CUDA_SUCCESS) return;
  std::string bytes(allocation.bytes, 0);
  if (DRIVER(cuMemcpyDtoH)(bytes.data(), address, bytes.size()) == CUDA_SUCCESS)
    tell(Message::managed_copy, bytes);
}

void release(const DriverCall& call, const Plan& plan, CUdeviceptr address, std::size_t bytes = 1) {
  if (!call.is_entering()) return;
  std::unique_lock lock(memory.mutex);
  const auto first = memory.allocations.lower_bound(address);
  const auto end = memory.allocations.lower_bound(address + bytes);
  const Allocation freed = first != end ? first->second : Allocation{};
  memory.allocations.erase(first, end);
  lock.unlock();
  if (plan.wants_copies) send_if_managed(address, freed);
}

/// 0 if this GPU cannot reach it. Registered and write-combined memory have another address there.
CUdeviceptr address_on_this_gpu(CUdeviceptr address, Kind kind) {
  if (kind == Kind::mapped) {
    CUmemLocation gpu{};
    gpu.type = CU_MEM_LOCATION_TYPE_DEVICE;
    unsigned long long access = 0;
    DRIVER(cuCtxGetDevice)(&gpu.id);
    DRIVER(cuMemGetAccess)(&access, &gpu, address);
    return access == CU_MEM_ACCESS_FLAGS_PROT_READWRITE ? address : 0;
  }
  CUdeviceptr there = 0;
  const CUresult result =
      DRIVER(cuPointerGetAttribute)(&there, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, address);
  return result == CUDA_SUCCESS ? there : 0;
}

/// The bytes after it that belong to no one. The allocators' alignment leaves some in any case.
std::uint64_t guard_of(CUdeviceptr address, const Allocation& allocation) {
  if (allocation.added_bytes == 0) return 0;
  CUdeviceptr base = 0;
  std::size_t size = 0;
  DRIVER(cuMemGetAddressRange)(&base, &size, address);
  const bool has_grown = base + size >= address + allocation.bytes + allocation.added_bytes;
  return has_grown ? allocation.added_bytes : -allocation.bytes % 256;
}

template <class T>
T read_struct(std::string_view file, std::uint64_t offset) {
  T value{};
  if (offset < file.size()) file.copy(reinterpret_cast<char*>(&value), sizeof value, offset);
  return value;
}

}  // namespace

void follow_allocation(const DriverCall& call, const Plan& plan) {
  const auto as_number = [](const void* address) { return reinterpret_cast<CUdeviceptr>(address); };
  switch (call.id) {
    case CALL_OF(cuMemAlloc_v2):
      return allocate_on_device<cuMemAlloc_v2_params>(call, plan, Kind::device);
    case CALL_OF(cuMemAllocManaged):
      return allocate_on_device<cuMemAllocManaged_params>(call, plan, Kind::managed);
    case CALL_OF(cuMemAllocAsync):
    case CALL_OF(cuMemAllocAsync_ptsz):
      return allocate_on_device<cuMemAllocAsync_params>(call, plan, Kind::device);
    case CALL_OF(cuMemAllocFromPoolAsync):
    case CALL_OF(cuMemAllocFromPoolAsync_ptsz):
      return allocate_on_device<cuMemAllocFromPoolAsync_params>(call, plan, Kind::device);
    case CALL_OF(cuMemHostAlloc): {
      auto& given = call.parameters<cuMemHostAlloc_params>();
      return allocate(call, plan, given.pp, given.bytesize, Kind::host);
    }
    case CALL_OF(cuMemAllocHost_v2): {
      auto& given = call.parameters<cuMemAllocHost_v2_params>();
      return allocate(call, plan, given.pp, given.bytesize, Kind::host);
    }
    case CALL_OF(cuMemAllocPitch_v2): {
      // The guard zone is one row more.
      thread_local std::size_t rows = 0;
      auto& given = call.parameters<cuMemAllocPitch_v2_params>();
      const std::size_t added = plan.wanted.empty() ? 0 : 1;
      if (call.is_entering()) rows = std::exchange(given.Height, given.Height + added);
      if (call.has_succeeded())
        note(call, *given.dptr, {rows * *given.pPitch, Kind::device, added * *given.pPitch});
      return;
    }
    case CALL_OF(cuMemHostRegister_v2): {
      const auto& given = call.parameters<cuMemHostRegister_v2_params>();
      if (call.has_succeeded()) note(call, as_number(given.p), {given.bytesize, Kind::host});
      return;
    }
    case CALL_OF(cuMemMap): {
      const auto& given = call.parameters<cuMemMap_params>();
      if (call.has_succeeded()) note(call, given.ptr, {given.size, Kind::mapped});
      return;
    }
    case CALL_OF(cuMemFree_v2):
      return release(call, plan, call.parameters<cuMemFree_v2_params>().dptr);
    case CALL_OF(cuMemFreeAsync):
    case CALL_OF(cuMemFreeAsync_ptsz):
      return release(call, plan, call.parameters<cuMemFreeAsync_params>().dptr);
    case CALL_OF(cuMemFreeHost):
      return release(call, plan, as_number(call.parameters<cuMemFreeHost_params>().p));
    case CALL_OF(cuMemHostUnregister):
      return release(call, plan, as_number(call.parameters<cuMemHostUnregister_params>().p));
    case CALL_OF(cuMemUnmap): {
      const auto& given = call.parameters<cuMemUnmap_params>();
      return release(call, plan, given.ptr, given.size);
    }
    default: return;
  }
}

// The driver cannot list a module's variables, but finds one by its name. A cubin is an ELF file,
// with __device__ variables in the sections .nv.global and .nv.global.init.
void note_variables(std::string_view cubin) {
  if (!cubin.starts_with(ELFMAG)) return;
  const auto header = read_struct<Elf64_Ehdr>(cubin, 0);
  const auto section = [&](std::uint64_t k) {
    return k < header.e_shnum
               ? read_struct<Elf64_Shdr>(cubin, header.e_shoff + k * header.e_shentsize)
               : Elf64_Shdr{};
  };
  const auto text_in = [&](std::uint64_t table, std::uint64_t offset) {
    const auto rest = cubin.substr(std::min(section(table).sh_offset + offset, cubin.size()));
    return rest.substr(0, rest.find('\0'));
  };
  const std::scoped_lock lock(memory.mutex);
  for (unsigned k = 0; k < header.e_shnum; ++k) {
    const Elf64_Shdr table = section(k);
    if (table.sh_type != SHT_SYMTAB) continue;
    for (std::uint64_t at = 0; at < table.sh_size; at += sizeof(Elf64_Sym)) {
      const auto symbol = read_struct<Elf64_Sym>(cubin, table.sh_offset + at);
      const std::string_view name = text_in(table.sh_link, symbol.st_name);
      const bool is_literal = name.starts_with('$') || name.starts_with("__unnamed");
      if (symbol.st_size > 0 && !is_literal &&
          text_in(header.e_shstrndx, section(symbol.st_shndx).sh_name).starts_with(".nv.global"))
        memory.variables.emplace(name);
    }
  }
}

void forget_context(CUcontext context) {
  const std::scoped_lock lock(memory.mutex);
  std::erase_if(memory.allocations, [&](const auto& entry) {
    return entry.second.context == context && entry.second.kind != Kind::mapped;
  });
}

std::vector<Region> list_regions(CUmodule module) {
  std::unique_lock lock(memory.mutex);
  const std::set<std::string> variables = memory.variables;
  lock.unlock();
  std::vector<Region> regions;
  for (const std::string& name : variables) {
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    if (module != nullptr &&
        DRIVER(cuModuleGetGlobal)(&address, &bytes, module, name.c_str()) == CUDA_SUCCESS)
      regions.push_back({address, bytes, 0, 0, name});
  }
  const auto allocations = with_mappings_joined(allocations_now());
  for (const auto& [address, allocation] : in_turn(allocations)) {
    const CUdeviceptr there = address_on_this_gpu(address, allocation.kind);
    if (there == 0) continue;
    // A pool reports one range for all of its allocations.
    const CUdeviceptr end = address + allocation.bytes;
    const auto next = allocations.lower_bound(end);
    const std::uint64_t room = next != allocations.end() ? next->first - end : UINT64_MAX;
    regions.push_back({there, allocation.bytes, 0, std::min(guard_of(there, allocation), room)});
  }
  return regions;
}

void send_managed_memory() {
  for (const auto& [address, allocation] : in_turn(allocations_now()))
    send_if_managed(address, allocation);
}

}  // namespace cudakit::sweep::agent
