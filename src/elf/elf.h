// The `elf` room reads and writes the files that a host linker handles: ELF objects, shared
// libraries and programs, static libraries, and LLVM bitcode. It also holds all that cuweld knows
// of each host processor. It does not decode device code, which is the job of the `format` room.
//
// Start at elf_read, which the other readers build on. Every reader checks its input, and reports a
// damaged file by name. What it returns points into the file's bytes, which must outlive it. A
// *linked file* is a program or a shared library.
#pragma once
#include "base/base.h"

#include <elf.h>

// ---- Reading ELF files (elf.c) ----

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
  uint32_t section; // A section's index, ELF_ABSOLUTE or ELF_COMMON. 0 if it is undefined
  uint8_t binding, type, other;
} ElfSymbol;

typedef VEC(ElfSymbol) ElfSymbols;

// Reports that `name` is damaged at `offset`, and returns false.
bool report_damage(Context *ctx, const char *name, uint64_t offset, const char *what);

// Copies out the file's header. Returns false for anything but 64-bit little-endian ELF.
bool elf_header(Span bytes, Elf64_Ehdr *header);
// Reads the header and the table of sections, and checks that each section lies inside the file.
bool elf_read(Context *ctx, const char *name, Span bytes, ElfFile *elf);
// These three find a section by its name, type or index. They return NULL if there is none.
const ElfSection *elf_section(const ElfFile *elf, const char *name);
const ElfSection *elf_section_of_type(const ElfFile *elf, uint32_t type);
const ElfSection *elf_section_at(const ElfFile *elf, uint64_t index); // Index 0 is none
// Reads the table of type SHT_SYMTAB or SHT_DYNSYM. Each symbol has the same index in `symbols` as
// in the file. The list is empty if the file has no such table.
bool elf_symbols(Context *ctx, const ElfFile *elf, uint32_t table_type, ElfSymbols *symbols);

// Returns the number of relocations in a SHT_RELA or SHT_REL section, and 0 for any other section.
size_t elf_relocation_count(const ElfSection *section);
// Returns one of those relocations. Its addend is 0 in a SHT_REL section.
Elf64_Rela elf_relocation(const ElfSection *section, size_t index);

typedef struct ElfNote {
  uint32_t type;
  Span owner, contents;
} ElfNote;

// Reads the next note of a note section or segment. Returns false if no whole note is left.
bool elf_next_note(Reader *notes, ElfNote *note);

// ---- The symbols that a host linker sees (host_symbols.c, bitcode.c) ----

// A global or weak symbol that a file defines or refers to.
typedef struct HostSymbol {
  const char *name;
  bool defined, weak, common, hidden, function;
} HostSymbol;

typedef VEC(HostSymbol) HostSymbols;

// Returns true if GCC's -flto left its intermediate code in the object.
bool elf_has_gcc_lto(const ElfFile *elf);
// Reads the symbols of an object, whose ELF symbol table is `table`. Under GCC's -flto that table
// lacks the real symbols, so they are read from GCC's own table instead.
bool host_symbols_of_object(Context *ctx, const ElfFile *elf, const ElfSymbols *table,
                            HostSymbols *symbols);
bool host_symbols_of_bitcode(Context *ctx, const char *name, Span bytes, HostSymbols *symbols);
// Reads a shared library's symbols. It leaves out the definitions that are old versions of a
// symbol, and the references that ask for a particular version.
bool host_symbols_of_shared(Context *ctx, const ElfFile *elf, HostSymbols *symbols);

// What a linked file's dynamic section tells the dynamic linker about libraries.
typedef struct DynamicInfo {
  const char *soname, *rpath, *runpath; // Each may be NULL
  Strings needed;                       // From DT_NEEDED
} DynamicInfo;

DynamicInfo elf_dynamic_info(Arena *arena, const ElfFile *elf);

// ---- Reading archives (archive.c) ----
// An archive is a static library. A *thin* archive holds only the paths of its members. A member is
// read only when it is asked for.

typedef struct ArchiveMember {
  const char *name; // In a thin archive, a path from the archive's folder
  uint64_t offset;  // The offset of its header in the archive
  uint64_t next;    // The next member's offset
  Span bytes;       // In a thin archive, empty until archive_member_load
  // If not 0, `name` is another archive that this thin one includes, and this is the offset of the
  // member in that archive.
  uint64_t nested;
} ArchiveMember;

// One entry of an archive's index.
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

// Reads an archive's index and its table of long names, but none of its members.
bool archive_read(Context *ctx, const char *path, Span bytes, Archive *archive);
// Reads the member whose header is at `offset`. To walk an archive:
//     for (at = archive.first; at < archive.bytes.size; at = member.next)
bool archive_member(Context *ctx, const Archive *archive, uint64_t offset, ArchiveMember *member);
// In a thin archive, maps the member's file and sets `bytes`. In any other it does nothing.
bool archive_member_load(Context *ctx, const Archive *archive, ArchiveMember *member);
// Returns the member's name as messages show it, such as "libphysics.a(step.o)".
const char *archive_member_title(Arena *arena, const Archive *archive, const ArchiveMember *member);

// ---- Rewriting archives (archive_writer.c) ----

// New contents for one member of an archive.
typedef struct NewContents {
  uint64_t member; // The offset of its header in the old archive
  Span bytes;
  Strings symbols; // Symbols that it newly defines, which are added to the index
} NewContents;

// Makes a copy of `archive` with `changes` applied, as pieces to lay end to end. The copy has GNU's
// format, and holds its members itself even if the original was thin. The members' names and order
// and the index's entries are kept, so a linker takes the same members in the same order.
bool archive_rewrite(Context *ctx, const Archive *archive, const NewContents *changes, size_t count,
                     Spans *pieces);

// ---- Containers of clang's new offload driver (offload.c) ----
// clang's new offload driver puts an object's device code in a section that linkers throw away. The
// section is a run of containers. Each holds one *offload image*, which is the code for one
// language and one architecture.

#define OFFLOAD_SECTION ".llvm.offloading"
// Under the host compiler's -flto there are no sections yet, and this variable holds the
// containers.
#define OFFLOAD_VARIABLE "llvm.embedded.object"

typedef struct OffloadImage {
  bool is_cuda;     // If false, it is for OpenMP, HIP or SYCL
  const char *arch; // "sm_90", or "" if the container does not say
  Span bytes;
  uint64_t offset; // In its file, for messages
} OffloadImage;

typedef struct Offload {
  VEC(OffloadImage) images;
  bool has_unknown; // The reading stopped at a container of an unknown version
} Offload;

// Adds the images of the containers in `bytes`, which lie at `offset` in the file.
bool offload_read(Context *ctx, const char *name, Span bytes, uint64_t offset, Offload *offload);
// Adds the images of the containers in an object that is LLVM bitcode.
bool offload_read_bitcode(Context *ctx, const char *name, Span bitcode, Offload *offload);
// Quickly tells whether an object or bitcode may hold containers. It reports no damage.
bool offload_is_in(Span bytes);

// ---- Host processors (processor.c, processor_x86_64.c, processor_aarch64.c) ----

// Where the target of a type of relocation may lie, once the code is part of a shared library.
typedef enum Range {
  RANGE_ANYWHERE,
  RANGE_SAME_FILE, // In that library, and no other file may take the symbol over
  RANGE_NOWHERE,   // The code cannot be in a shared library: it needs a program's addresses
} Range;

// A place in a thunk's code that the linker must fill in.
typedef struct ThunkRelocation {
  uint32_t offset, type; // A type of 0 ends the list
  int32_t addend;
  bool is_jump; // It refers to the thunk's function. If false, to its operand
} ThunkRelocation;

// A thunk is a few instructions of machine code that cuweld writes into an object. It takes the
// address of one symbol, its *operand*, and then jumps, in most cases to a second one, its
// *function*.
typedef struct Thunk {
  Span code;
  ThunkRelocation relocations[4];
} Thunk;

// An instruction of a linked file that calls an address or puts one in a register.
typedef struct AddressUse {
  uint64_t place, address; // Where the use is, and the address that it uses
  bool calls;
} AddressUse;

// Asks a Processor to call `found` for each AddressUse in some machine code.
typedef struct CodeScan {
  Span code;
  uint64_t start; // The code's address
  bool is_fixed;  // The file is not position-independent
  void (*found)(void *data, AddressUse use);
  void *data;
} CodeScan;

typedef struct Processor {
  const char *name;    // As GNU triplets and `uname -m` spell it
  uint16_t machine;    // Its e_machine in an ELF header
  const char *targets; // The folders under a CUDA toolkit's `targets`, divided by spaces

  // The contents of .note.gnu.property that mark an object as fit for control-flow protection. A
  // linker marks its output in this way only if every input object is marked.
  Span marks;

  // This processor's numbers for some types of relocation, and the Range of any type.
  uint32_t address, address32; // The symbol's address, in 64 and 32 bits
  uint32_t relative;           // In a linked file: the addend plus where the file is loaded
  Range (*range)(uint32_t type);

  Thunk jump_through; // Jumps to the address that the operand holds
  Thunk with_second;  // Jumps to the function, with the operand's address as its second argument
  Thunk guarded;      // Jumps to cuweld_guard_call, which is to call the operand

  // Finds the addresses that code uses by reading its instructions, since linked code has no
  // relocations. It does not decode them all, so it may report some uses that are not real.
  void (*scan)(const CodeScan *scan);
  // Returns true if the code stores the number 1 in its stack frame and loads it again, as it does
  // for `volatile int x = 1`. exit_stubs.c recognises nvcc's stubs by this.
  bool (*reloads_one)(Span code);
} Processor;

extern const Processor processor_x86_64, processor_aarch64;

// The kind of processor that an ELF file is for. It is the file's e_machine, plus the flags below
// if the file is not 64-bit or not little-endian.
typedef uint32_t Machine;
enum { MACHINE_32_BIT = 1 << 16, MACHINE_BIG_ENDIAN = 1 << 17 };

Machine machine_of(Span bytes); // 0 for a cubin, and for what is not ELF
const char *machine_name(Arena *arena, Machine machine);
const Processor *processor_of(Machine machine); // NULL for any but x86-64 and aarch64
const Processor *processor_native(void);        // The one that cuweld runs on

// ---- The host stubs of device functions (exit_stubs.c) ----

// An *exit stub* is the host function that nvcc writes under the name of a __device__ function, and
// that only calls exit. Returns true if `function` is one. `symbols` is the object's symbol table.
bool is_exit_stub(const ElfFile *elf, const ElfSymbols *symbols, const ElfSymbol *function);
// Returns true if any of the object's code or data, other than an exit stub, refers to the symbol
// at `index`.
bool is_used_beside_stubs(const ElfFile *elf, const ElfSymbols *symbols, size_t index);

// ---- Kernels as a linked file's host code shows them (host_users.c) ----
// These read machine code, so they find nothing unless the file is a program or a shared library
// for x86-64 or aarch64.

// Adds the mangled names of the kernels that the host code registers, except those that are keys of
// `known`. This works even if the file has lost their device code.
bool host_registered_kernels(Context *ctx, const ElfFile *elf, const Map *known, Strings *names);
// `kernels` maps mangled names to NULL. For each kernel that host code really uses, sets the value
// to the name or the address of one function or variable that refers to it. The references that
// nvcc generates for every kernel do not count.
bool host_kernel_users(Context *ctx, const ElfFile *elf, Map *kernels);

// ---- Changing an object's symbols (symbol_edits.c) ----

// Turns the definition at `index` into an undefined reference. The change is made in `copy`, which
// must be a copy of the file's bytes.
void symbol_undefine(uint8_t *copy, const ElfFile *elf, size_t index);

// A global symbol to add, with the same section, value, size and type as the symbol at `index`.
typedef struct NewSymbol {
  const char *name;
  size_t index;
} NewSymbol;

typedef VEC(NewSymbol) NewSymbols;

// Returns a copy of the object with these symbols added to its table.
Span symbols_add_global(Arena *arena, const ElfFile *elf, const NewSymbols *added);

// ---- Writing objects (object_writer.c) ----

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
  OutSymbol *start; // A local symbol for the start of the section
  uint32_t index;   // Set as the object is written
};

// An ELF object that is being built. Start one with object_start, add sections, symbols and
// relocations to it, and get the file from object_bytes.
typedef struct OutObject {
  Arena *arena;
  const Processor *processor;
  Span marks; // The contents of MARKS_SECTION, or empty for none. At first the processor's
  VEC(OutSection *) sections;
  VEC(OutSymbol *) symbols;
  Map globals;
} OutObject;

OutObject object_start(Arena *arena, const Processor *processor);
// Starts an object that only nvlink will read. It is for x86-64, which nvlink accepts on any host
// and for any target.
OutObject object_empty(Arena *arena);
// Adds the code and data of one of the objects that cmake/Runtime.cmake compiles from runtime/ and
// embeds in cuweld. Those are trusted, and are not checked as a user's object is.
bool object_add_compiled(Context *ctx, OutObject *object, Span bytes);

OutSection *object_add_section(OutObject *object, const char *name, uint32_t type, uint64_t flags,
                               uint64_t alignment);
// Returns the global symbol of this name. If there is none yet, it is added as undefined.
OutSymbol *object_symbol(OutObject *object, const char *name);
// Defines a global symbol that stays inside the program or library it is linked into.
OutSymbol *object_define_hidden(OutObject *object, const char *name, OutSection *section,
                                uint64_t value, uint8_t type);
void object_relocate(OutObject *object, OutSection *section, uint64_t offset, uint32_t type,
                     const OutSymbol *symbol, int64_t addend);
// Makes the eight bytes at `offset` the address of `symbol` plus `addend`.
void object_point(OutObject *object, OutSection *section, uint64_t offset, const OutSymbol *symbol,
                  uint64_t addend);
// Appends a thunk to the section `code`, and returns its offset there. The thunk's operand is the
// address `offset` bytes after the symbol `operand`. `function` is NULL for a thunk that has none.
uint64_t object_add_thunk(OutObject *object, OutSection *code, const Thunk *thunk,
                          const OutSymbol *operand, uint64_t offset, const OutSymbol *function);
Span object_bytes(OutObject *object);
