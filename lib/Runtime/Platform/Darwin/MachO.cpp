#include "Runtime/Platform/LibraryFile.h"
#include "nn/Runtime/Platform/SharedObject.h"
#include "nn/Runtime/model_abi.h"

#include <cstring>
#include <mach-o/loader.h>
#include <mach-o/nlist.h>

namespace nn::runtime {

const size_t sharedObjectHeaderBytes = sizeof(mach_header_64);

bool hasSharedObjectMagic(Bytes start) {
  uint32_t magic = MH_MAGIC_64;
  return start.size() >= sizeof magic &&
         std::memcmp(start.data(), &magic, sizeof magic) == 0;
}

nn_status LibraryFile::readTables() {
  mach_header_64 header{};
  if (read(0, header.magic) != NN_OK || header.magic != MH_MAGIC_64)
    return foreign("it is not a Mach-O file of one architecture");
  NN_TRY(read(0, header));
  if (header.filetype == MH_OBJECT)
    return unlinked(".dylib");
  if (header.filetype != MH_DYLIB)
    return foreign("it is not a shared library");
  NN_TRY(checkArchitecture(header.cputype == CPU_TYPE_ARM64    ? NN_ARCH_AARCH64
                           : header.cputype == CPU_TYPE_X86_64 ? NN_ARCH_X86_64
                                                               : 0));
  symtab_command table{};
  uint64_t place = sizeof header;
  for (uint32_t i = 0; i < header.ncmds; ++i) {
    load_command command;
    NN_TRY(read(place, command));
    if (command.cmdsize < sizeof command)
      return foreign("it has a damaged load command");
    if (command.cmd == LC_SYMTAB)
      NN_TRY(read(place, table));
    if (segment_command_64 segment; command.cmd == LC_SEGMENT_64) {
      NN_TRY(read(place, segment));
      NN_TRY(addSegment({segment.vmaddr, segment.fileoff, segment.filesize}));
    }
    place += command.cmdsize;
  }
  std::vector<nlist_64> symbols;
  std::string names;
  NN_TRY(readList(table.symoff, table.nsyms, symbols));
  NN_TRY(readList(table.stroff, table.strsize, names));
  // C's names begin with an underscore here.
  for (const nlist_64 &entry : symbols)
    if (entry.n_type == (N_SECT | N_EXT) && entry.n_un.n_strx < names.size())
      exports.push_back({names.c_str() + entry.n_un.n_strx + 1, entry.n_value});
  return NN_OK;
}

} // namespace nn::runtime
