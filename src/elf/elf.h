// What other rooms may call of the `elf` room.
#pragma once
#include "base/base.h"

#include <elf.h>

// ---- archive.c ----
// Static libraries: GNU's ar format, thin or not, and BSD's. Members are read only when they are
// asked for.

typedef struct ArchiveMember {
  const char *name; // In a thin archive, a path from the archive's folder
  uint64_t offset;  // Of its header
  uint64_t next;    // The next member's offset
  Span bytes;       // Empty in a thin archive
  uint64_t nested;  // In a thin archive: `name` is another archive, and this an offset in it
} ArchiveMember;

typedef struct ArchiveSymbol {
  const char *name;
  uint64_t member; // The offset of the member that defines it
} ArchiveSymbol;

typedef struct Archive {
  const char *path;
  Span bytes, long_names;
  bool thin, has_index;
  uint64_t first; // The first member's offset; bytes.size if there is none
  VEC(ArchiveSymbol) symbols;
} Archive;

bool archive_read(Context *ctx, const char *path, Span bytes, Archive *archive);
// To walk an archive: for (at = archive.first; at < archive.bytes.size; at = member.next)
bool archive_member(Context *ctx, const Archive *archive, uint64_t offset, ArchiveMember *member);
// Fills in a thin member's bytes from its own file. Does nothing for other members.
bool archive_member_load(Context *ctx, const Archive *archive, ArchiveMember *member);
// "libphysics.a(step.o)"
const char *archive_member_title(Arena *arena, const Archive *archive, const ArchiveMember *member);

// ---- elf.c ----

typedef struct ElfSection {
  const char *name;
  Elf64_Shdr header;
  Span data; // Empty if the section takes no room in the file
} ElfSection;

typedef struct ElfFile {
  const char *name; // For messages
  Span bytes;
  Elf64_Ehdr header;
  VEC(ElfSection) sections;
} ElfFile;

typedef struct ElfSymbol {
  const char *name;
  uint64_t value, size;
  uint32_t section; // An index, or ELF_ABSOLUTE or ELF_COMMON. 0 for an undefined symbol
  uint8_t binding, type, other;
} ElfSymbol;

typedef VEC(ElfSymbol) ElfSymbols;

// Reports that `name` is damaged at `offset`, and returns false.
bool report_damage(Context *ctx, const char *name, uint64_t offset, const char *what);

// False for anything but 64-bit little-endian ELF.
bool elf_header(Span bytes, Elf64_Ehdr *header);
bool elf_read(Context *ctx, const char *name, Span bytes, ElfFile *elf);
const ElfSection *elf_section(const ElfFile *elf, const char *name);
const ElfSection *elf_section_of_type(const ElfFile *elf, uint32_t type);
const ElfSection *elf_section_at(const ElfFile *elf, uint64_t index); // NULL for 0 or out of range
// Every symbol of SHT_SYMTAB or SHT_DYNSYM, at its own index. None if there is no such table.
bool elf_symbols(Context *ctx, const ElfFile *elf, uint32_t table_type, ElfSymbols *symbols);

// The entries of a SHT_RELA or SHT_REL section; 0 for any other.
size_t elf_relocation_count(const ElfSection *section);
Elf64_Rela elf_relocation(const ElfSection *section, size_t index);

typedef struct ElfNote {
  uint32_t type;
  Span owner, contents;
} ElfNote;

// The next note of a note section or segment.
bool elf_next_note(Reader *notes, ElfNote *note);

// ---- offload.c ----
// clang's new offload driver puts an object's device code in a section that linkers throw away. It
// is a run of containers, each with one image: code for one language and one architecture.

#define OFFLOAD_SECTION ".llvm.offloading"
// With the host's -flto the containers are the value of this variable.
#define OFFLOAD_VARIABLE "llvm.embedded.object"

typedef struct OffloadImage {
  bool is_cuda;     // Else it is OpenMP's, HIP's or SYCL's
  const char *arch; // "sm_90", or "" if the container does not say
  Span bytes;
  uint64_t offset; // In its file, for messages
} OffloadImage;

typedef struct Offload {
  VEC(OffloadImage) images;
  bool has_unknown; // A container of another version ended the reading
} Offload;

// Adds the images of the containers in `bytes`, which lie at `offset` in the file.
bool offload_read(Context *ctx, const char *name, Span bytes, uint64_t offset, Offload *offload);
// The same, for an object that is LLVM bitcode.
bool offload_read_bitcode(Context *ctx, const char *name, Span bitcode, Offload *offload);
// A quick look at an object or at bitcode, which reports no damage.
bool offload_is_in(Span bytes);

// ---- processor.c ----

// Where a relocation lets its target be, once the code is in a shared library.
typedef enum Range {
  RANGE_ANYWHERE,
  RANGE_SAME_FILE, // So no other file may take the symbol over
  RANGE_NOWHERE,   // It needs an address that only a program has at link time
} Range;

typedef struct ThunkRelocation {
  uint32_t offset, type; // A type of 0 ends the list
  int32_t addend;
  bool is_jump; // To the thunk's function; else to its operand
} ThunkRelocation;

// A few instructions that name an operand, and then jump.
typedef struct Thunk {
  Span code;
  ThunkRelocation relocations[4];
} Thunk;

// An instruction of a linked file that calls an address or puts one in a register.
typedef struct AddressUse {
  uint64_t place, address;
  bool calls;
} AddressUse;

typedef struct CodeScan {
  Span code;
  uint64_t start; // The code's address
  bool is_fixed;  // The file is not position-independent
  void (*found)(void *data, AddressUse use);
  void *data;
} CodeScan;

typedef struct Processor {
  const char *name;    // As GNU triplets and `uname -m` have it
  uint16_t machine;    // ELF's
  const char *targets; // The folders under a CUDA toolkit's `targets`, divided by spaces

  // The contents of .note.gnu.property for code that is fit for control-flow protection. A linker
  // marks its output only if every object is marked.
  Span marks;

  // Relocation types.
  uint32_t address, address32; // The symbol's address, in 64 and 32 bits
  uint32_t relative;           // In a linked file: the addend plus where the file is loaded
  Range (*range)(uint32_t type);

  Thunk jump_through; // Jumps to the address that the operand holds
  Thunk with_second;  // Jumps to the function, with the operand's address as its second argument
  Thunk guarded;      // Jumps to cuweld_guard_call, which is to call the operand

  // Linked code has no relocations, so this reads its instructions. It may find too much.
  void (*scan)(const CodeScan *scan);
  // Whether the code stores the number 1 in its frame and loads it again, as for a `volatile int`.
  bool (*reloads_one)(Span code);
} Processor;

extern const Processor processor_x86_64, processor_aarch64;

// What an ELF file is for: its e_machine, plus these where it is not 64-bit little-endian.
typedef uint32_t Machine;
enum { MACHINE_32_BIT = 1 << 16, MACHINE_BIG_ENDIAN = 1 << 17 };

Machine machine_of(Span bytes); // 0 for a cubin, and for what is not ELF
const char *machine_name(Arena *arena, Machine machine);
const Processor *processor_of(Machine machine); // NULL for any but those above
const Processor *processor_native(void);        // The one that cuweld runs on

// ---- archive_writer.c ----

typedef struct NewContents {
  uint64_t member; // The offset of its header
  Span bytes;
  Strings symbols; // Those that it now defines too, for the index
} NewContents;

// The new archive, as pieces to lay end to end. It has GNU's format and holds its members itself,
// also if the old one was thin. Their names, their order and the index's entries stay, so a linker
// takes the same members in the same order.
bool archive_rewrite(Context *ctx, const Archive *archive, const NewContents *changes, size_t count,
                     Spans *pieces);

// ---- exit_stubs.c ----

// `symbols` is the object's symbol table.
bool is_exit_stub(const ElfFile *elf, const ElfSymbols *symbols, const ElfSymbol *function);
// Whether any code or data of the object but such stubs refers to the symbol at `index`.
bool is_used_beside_stubs(const ElfFile *elf, const ElfSymbols *symbols, size_t index);

// ---- host_symbols.c ----

typedef struct HostSymbol {
  const char *name;
  bool defined, weak, common, hidden, function;
} HostSymbol;

typedef VEC(HostSymbol) HostSymbols;

// Whether GCC's -flto left its intermediate code in the object.
bool elf_has_gcc_lto(const ElfFile *elf);
// `table` is the object's own symbol table. Under -flto that hides the symbols, and GCC's is read.
bool host_symbols_of_object(Context *ctx, const ElfFile *elf, const ElfSymbols *table,
                            HostSymbols *symbols);
bool host_symbols_of_bitcode(Context *ctx, const char *name, Span bytes, HostSymbols *symbols);
// Leaves out old versions of a symbol, and references that ask for a version.
bool host_symbols_of_shared(Context *ctx, const ElfFile *elf, HostSymbols *symbols);

typedef struct DynamicInfo {
  const char *soname, *rpath, *runpath; // Each may be NULL
  Strings needed;
} DynamicInfo;

DynamicInfo elf_dynamic_info(Arena *arena, const ElfFile *elf);

// ---- host_users.c ----
// The kernels that a linked file's host code registers, for a file that has lost their device code.

// Adds their mangled names, but for the keys of `known`. Finds them only in an x86-64 or aarch64
// program or shared library.
bool host_registered_kernels(Context *ctx, const ElfFile *elf, const Map *known, Strings *names);

// ---- symbol_edits.c ----

// `copy` is a copy of the file's bytes. The definition at `index` becomes a reference.
void symbol_undefine(uint8_t *copy, const ElfFile *elf, size_t index);

// A global name for what the symbol at `index` names.
typedef struct NewSymbol {
  const char *name;
  size_t index;
} NewSymbol;

typedef VEC(NewSymbol) NewSymbols;

Span symbols_add_global(Arena *arena, const ElfFile *elf, const NewSymbols *added);

// ---- object_writer.c ----

#define MARKS_SECTION ".note.gnu.property"

typedef struct OutSection OutSection;

typedef struct OutSymbol {
  const char *name;
  OutSection *section; // NULL while undefined
  uint64_t value, size;
  uint8_t binding, type, visibility;
  uint32_t index; // Set as the object is written
} OutSymbol;

typedef struct OutRelocation {
  uint64_t offset;
  uint32_t type;
  const OutSymbol *symbol;
  int64_t addend;
} OutRelocation;

struct OutSection {
  const char *name;
  Elf64_Shdr header;
  Buffer data; // For SHT_NOBITS, header.sh_size counts instead
  VEC(OutRelocation) relocations;
  OutSymbol *start;
  uint32_t index; // Set as the object is written
};

typedef struct OutObject {
  Arena *arena;
  const Processor *processor;
  Span marks; // The contents of MARKS_SECTION, or empty for none. At first, the processor's
  VEC(OutSection *) sections;
  VEC(OutSymbol *) symbols;
  Map globals;
} OutObject;

OutObject object_start(Arena *arena, const Processor *processor);
// For nvlink alone, which takes an x86-64 object on any host and for any target.
OutObject object_empty(Arena *arena);
// Adds the code and data of one of the objects that cmake/Runtime.cmake embeds.
bool object_add_compiled(Context *ctx, OutObject *object, Span bytes);

OutSection *object_add_section(OutObject *object, const char *name, uint32_t type, uint64_t flags,
                               uint64_t alignment);
// The global symbol of this name, which starts out undefined.
OutSymbol *object_symbol(OutObject *object, const char *name);
// Defines a global symbol that stays inside the program or library it is linked into.
OutSymbol *object_define_hidden(OutObject *object, const char *name, OutSection *section,
                                uint64_t value, uint8_t type);
void object_relocate(OutObject *object, OutSection *section, uint64_t offset, uint32_t type,
                     const OutSymbol *symbol, int64_t addend);
// Makes the eight bytes at `offset` the address of `symbol` plus `addend`.
void object_point(OutObject *object, OutSection *section, uint64_t offset, const OutSymbol *symbol,
                  uint64_t addend);
// Adds one of the processor's thunks to `code`, and gives its offset. Its operand is `offset` bytes
// after `operand`. `function` is NULL for one that names none.
uint64_t object_add_thunk(OutObject *object, OutSection *code, const Thunk *thunk,
                          const OutSymbol *operand, uint64_t offset, const OutSymbol *function);
Span object_bytes(OutObject *object);
